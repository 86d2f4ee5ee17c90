"""The process that a worker runs in: its event loop, its garbage collector, its logs and its exit."""

import gc
import logging
import os
import sys
from typing import NoReturn

import uvloop

from models.errors import InputError
from streams.clients import WorkerConfig
from streams.worker import Worker

log = logging.getLogger(__name__)


def run_worker(config: WorkerConfig) -> NoReturn:
    # They log every retry of an outage, which the worker reports once.
    for library in ("aiokafka", "kafka"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    for narrator in ("faust", "mode", "streams.kafka.faust_app"):
        logging.getLogger(narrator).setLevel(logging.ERROR)
    # A batch makes thousands of short-lived objects and no cycles.
    gc.set_threshold(50_000, 10, 100)
    # While a thread loads a model, the loop waits this long for the GIL after each system call.
    sys.setswitchinterval(0.0001)

    async def main() -> None:
        await Worker(config).run()

    status = 0
    try:
        uvloop.new_event_loop().run_until_complete(main())
    except Exception as error:
        status = _report(error)
    sys.stderr.flush()
    # Faust's tasks resist being cancelled, and after an error nothing more may be acked or sent.
    os._exit(status)


def _report(error: BaseException) -> int:
    if isinstance(error, InputError):
        print(f"error: {error}", file=sys.stderr)
        return 2
    log.critical("the worker is stopping; whatever it had not finished will be read again", exc_info=error)
    return 1
