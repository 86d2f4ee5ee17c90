"""The process that a worker runs in: its event loop, its garbage collector, its logs and its exit."""

import gc
import logging
import os
import sys
from typing import NoReturn

import uvloop

from models.errors import InputError
from streams.setup import Setup
from streams.worker import Worker

log = logging.getLogger(__name__)


def run_worker(setup: Setup) -> NoReturn:
    # They log every retry of an outage, which the worker reports once.
    for library in ("aiokafka", "kafka"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # A full collection walks every object of numba and Faust, which stalls the loop.
    gc.freeze()
    gc.set_threshold(50_000, 10, 100)

    async def main() -> None:
        await Worker(setup).run()

    status = 0
    try:
        uvloop.new_event_loop().run_until_complete(main())
    except Exception as error:
        status = _report(error)
    sys.stderr.flush()
    # Faust's tasks resist being cancelled, and after an error nothing more may be acked or sent.
    os._exit(status)


def _report(error: BaseException) -> int:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, InputError):
        print(f"error: {error}", file=sys.stderr)
        return 2
    log.critical("the worker is stopping; whatever it had not finished will be read again", exc_info=error)
    return 1
