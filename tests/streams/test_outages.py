import asyncio

import pytest
from aiokafka.errors import NotEnoughReplicasError, TopicAuthorizationFailedError
from redis.exceptions import BusyLoadingError, ResponseError

from streams.runtime.outages import Dependency, kafka_is_down, redis_is_down


@pytest.mark.parametrize(
    ("is_down", "passing", "lasting"),
    [
        (kafka_is_down, NotEnoughReplicasError(), TopicAuthorizationFailedError()),
        (redis_is_down, BusyLoadingError(), ResponseError("WRONGTYPE")),
        (redis_is_down, ResponseError("MISCONF cannot persist"), KeyError()),
    ],
)
def test_an_outage_is_waited_out_and_any_other_error_is_raised(is_down, passing, lasting, run):
    service, seen = Dependency("redis", is_down), []

    def failing(*errors):
        remaining = list(errors)

        async def call():
            seen.append(service.up)
            if remaining:
                raise remaining.pop(0)
            return "done"

        return call

    assert run(service.retry(failing(passing, passing))) == "done"
    assert seen == [True, False, False]
    with pytest.raises(type(lasting)):
        run(service.retry(failing(passing, lasting)))
    assert service.up


def test_giving_up_on_a_call_does_not_leave_the_service_down(run):
    service = Dependency("kafka", kafka_is_down)

    async def refused():
        raise ConnectionError

    with pytest.raises(TimeoutError):
        run(asyncio.wait_for(service.retry(refused), 0.01))
    assert service.up
