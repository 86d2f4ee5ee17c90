"""Making topics, also on managed services, which refuse some settings and fix the number of replicas."""

import logging
from typing import Any

from kafka import KafkaAdminClient, errors

from models.errors import InputError

log = logging.getLogger(__name__)

Plan = dict[str, Any]  # See `topic_plan`.

REFUSED_SETTING = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidReplicationFactorError,
    errors.InvalidRequestError,
)
BROKERS_DEFAULT = -1


def create_topics(admin: KafkaAdminClient, plans: dict[str, Plan]) -> None:
    pending = dict(plans)
    while pending:
        for result in admin.create_topics(pending, raise_errors=False)["topics"]:
            name, error = result["name"], errors.for_code(result["error_code"])
            plan, cause = pending.pop(name), result["error_message"] or error.__name__
            # Workers that start together race to make the same topics.
            if error in (errors.NoError, errors.TopicAlreadyExistsError):
                continue
            if error.retriable:
                raise error(cause)
            if error not in REFUSED_SETTING or (relaxed := _relaxed(plan, cause)) == plan:
                wanted = plans[name]
                configs = ", ".join(map("=".join, wanted["configs"].items()))
                raise InputError(
                    f"Kafka refused to make the topic {name} ({cause}): "
                    f"have it made with {wanted['num_partitions']} partition(s) and {configs}"
                )
            log.warning("making %s with the brokers' default for what they refused: %s", name, cause)
            pending[name] = relaxed
    admin.wait_for_topics(plans, timeout_ms=60_000)


def _relaxed(plan: Plan, cause: str) -> Plan:
    """The plan without the setting that `cause` names or, if it names none, without all that is optional."""
    optional = plan["configs"].keys() - {"cleanup.policy"}
    dropped, replicas = {name for name in optional if name in cause}, plan["replication_factor"]
    if not dropped and "replica" in cause.lower() and replicas != BROKERS_DEFAULT:
        dropped, replicas = {"min.insync.replicas"}, BROKERS_DEFAULT
    elif not dropped:
        # The retention is given up last, as the default is often shorter.
        dropped, replicas = optional - {"retention.ms"} or optional, BROKERS_DEFAULT
    configs = {name: value for name, value in plan["configs"].items() if name not in dropped}
    return plan | {"configs": configs, "replication_factor": replicas}
