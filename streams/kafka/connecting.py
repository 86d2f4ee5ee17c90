"""Connecting an admin client, with an error that names the cause if that fails.

kafka-python answers a closed port, a wrong password and an untrusted certificate with the same timeout.
The cause is only in its log, so its warnings are captured and searched.
"""

import logging
from collections import deque
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

HINTS = {
    "SaslAuthenticationFailed": "it refused the username, password or token in [kafka_client]",
    "UnsupportedSaslMechanism": "it does not offer the mechanism in [kafka_client]",
    "certificate verify failed": "its certificate is not trusted, or is for another host: check ca_file",
    "ECONNREFUSED": "nothing listens there: check TICKERFEED_KAFKA, or start one with `tickerfeed up`",
    # A broker closes the connection as it refuses a login, and that often overtakes its answer.
    "socket disconnected": "it hung up: check the protocol, and the password or token, in [kafka_client]",
}

_recent_warnings: deque[str] = deque(maxlen=64)


def _capture(record: logging.LogRecord) -> bool:
    _recent_warnings.append(record.getMessage())
    return False


_log = logging.getLogger("kafka.net.manager")
_log.setLevel(logging.WARNING)
_log.addFilter(_capture)


def connect_admin(options: dict[str, Any]) -> KafkaAdminClient:
    """Raises a ConnectionError of one line."""
    if tokens := options.get("sasl_oauth_token_provider"):
        tokens.token()  # kafka-python would hide why there is none.
    _recent_warnings.clear()
    try:
        return KafkaAdminClient(**options)
    except KafkaError as error:
        messages = " ".join([repr(error), *_recent_warnings.copy()])
        hints = (hint for phrase, hint in HINTS.items() if phrase in messages)
        hint = next(hints, "no answer: check TICKERFEED_KAFKA, and the protocol in [kafka_client]")
        where = f"{','.join(options['bootstrap_servers'])} over {options['security_protocol']}"
        raise ConnectionError(f"cannot reach Kafka at {where}: {hint}") from error
