from contextlib import ExitStack

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient

from streams.schema_registry.settings import SchemaRegistrySettings
from tests.cluster.test_security import self_signed
from tests.streams.schema_registry.producers import Serializers
from tests.streams.schema_registry.servers import PASSWORD, USERNAME, Apicurio, StandIn
from tickerfeed.stack.server import free_port


@pytest.fixture(scope="module")
def stand_in(program, tmp_path_factory):
    with StandIn(*self_signed(program("openssl"), tmp_path_factory.mktemp("tls"))) as server:
        server.settings = SchemaRegistrySettings(server.url, USERNAME, PASSWORD, server.certificate)
        login = {"basic.auth.user.info": f"{USERNAME}:{PASSWORD}", "ssl.ca.location": str(server.certificate)}
        server.write = Serializers(SchemaRegistryClient({"url": server.url, **login}))
        yield server


@pytest.fixture(scope="module")
def apicurio(pytestconfig, running, tmp_path_factory):
    if not pytestconfig.getoption("--long"):
        pytest.skip("only with --long")
    with ExitStack() as exits:
        server = running(Apicurio(tmp_path_factory.mktemp("apicurio"), free_port()), exits)
        server.settings = SchemaRegistrySettings(server.url)
        server.write = Serializers(SchemaRegistryClient({"url": server.url}))
        yield server
