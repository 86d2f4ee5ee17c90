"""Connecting, and saying why not.

kafka-python answers a closed port, a wrong password and an untrusted certificate with the same timeout.
The cause is only in its log, so that is where we listen.
"""

import logging
from collections import deque
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

HINTS = {
    "SaslAuthenticationFailed": "it refused the username or password in [kafka_client]",
    "UnsupportedSaslMechanism": "it does not offer the mechanism in [kafka_client]",
    "certificate verify failed": "its certificate is not trusted, or is for another host: check ca_file",
    "ECONNREFUSED": "nothing listens there: check TICKERFEED_KAFKA, or start one with `tickerfeed up`",
    # A broker closes the connection as it refuses a login, and that often overtakes its answer.
    "socket disconnected": "it hung up: check the protocol, mechanism and password in [kafka_client]",
}

_complaints: deque[str] = deque(maxlen=64)


def _overhear(record: logging.LogRecord) -> bool:
    _complaints.append(record.getMessage())
    return False


_log = logging.getLogger("kafka.net.manager")
_log.setLevel(logging.WARNING)
_log.addFilter(_overhear)


def connect_admin(options: dict[str, Any]) -> KafkaAdminClient:
    """Raises a ConnectionError of one line."""
    _complaints.clear()
    try:
        return KafkaAdminClient(**options)
    except KafkaError as error:
        heard = " ".join([repr(error), *_complaints.copy()])
        hints = (hint for sign, hint in HINTS.items() if sign in heard)
        hint = next(hints, "no answer: check TICKERFEED_KAFKA, and the protocol in [kafka_client]")
        where = f"{','.join(options['bootstrap_servers'])} over {options['security_protocol']}"
        raise ConnectionError(f"cannot reach Kafka at {where}: {hint}") from error
