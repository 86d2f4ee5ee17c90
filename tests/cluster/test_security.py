"""Every command, through a SASL_SSL listener and a Redis that wants TLS and a password."""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion
from redis import Redis

from tests.cluster.events import article_ids, counts, story, trade
from tests.cluster.oauth_server import OAuthServer, unsigned_token
from tests.harness import Site
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import free_port

KAFKA_PASSWORD, REDIS_PASSWORD, TOKEN = "kafka-s3cret", "redis-s3cret", "token-s3cret"


def self_signed(openssl, folder):
    """(certificate, key) for 127.0.0.1."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [openssl, *options.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


@pytest.fixture(scope="module")
def site(program, running, give_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    certificate, key = self_signed(program("openssl"), folder)
    (folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())
    stack = LocalStack.on_free_ports(folder)
    stack.kafka.listeners["SASL_SSL"] = free_port()
    login = "listener.name.sasl_ssl.{}.sasl.jaas.config"
    stack.kafka.properties |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        login.format("oauthbearer"): "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
        ' required unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";',
        # The broker hangs up on a connection whose token has expired.
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": "60000",
        login.format("plain"): "org.apache.kafka.common.security.plain.PlainLoginModule required"
        f' user_feed="{KAFKA_PASSWORD}";',
        login.format("scram-sha-512"): "org.apache.kafka.common.security.scram.ScramLoginModule required;",
    }
    stack.redis.options |= {
        "port": "0",
        "tls-port": str(stack.redis.port),
        "tls-cert-file": str(certificate),
        "tls-key-file": str(key),
        "tls-auth-clients": "no",
        "requirepass": REDIS_PASSWORD,
    }
    redis = f"rediss://:{REDIS_PASSWORD}@127.0.0.1:{stack.redis.port}?ssl_ca_certs={certificate}"
    site = Site(folder, stack.kafka.address, redis)
    with ExitStack() as exits:
        running(stack, exits)
        exits.callback(site.stop)
        with site.cluster.admin() as admin:
            user = UserScramCredentialUpsertion("feed", ScramMechanism.SCRAM_SHA_512, KAFKA_PASSWORD)
            admin.alter_user_scram_credentials([user])
        site.configure(f'[kafka_client]\nprotocol = "SASL_SSL"\nusername = "feed"\nca_file = "{certificate}"')
        site.env |= {
            "TICKERFEED_KAFKA": f"127.0.0.1:{stack.kafka.listeners['SASL_SSL']}",
            "TICKERFEED_KAFKA_CLIENT__PASSWORD": KAFKA_PASSWORD,
            "TICKERFEED_TOKEN": TOKEN,
        }
        give_model(site)
        yield site


def test_every_command_works_and_shows_no_secret_or_holding(site):
    scram = {"TICKERFEED_KAFKA_CLIENT__MECHANISM": "SCRAM-SHA-512"}
    worker, batch = site.start("worker", **scram), site.start("batch")
    (site.folder / "news.jsonl").write_text(json.dumps(story("n1", "Nvidia raises its forecast")))
    trades = [trade("ann-7", "NVDA"), trade("ann-7", "NVDA", quantity="NVDA")]
    (site.folder / "trades.jsonl").write_text("\n".join(map(json.dumps, trades)))
    runs = [site.run("publish", site.folder)]
    worker.ready().wait_until(lambda: article_ids(site.feeds().get("ann-7")) == ["n1"], "the feed")
    batch.ready().wait_until(lambda: batch.metric("archive_records_total", topic="activity"), "the archive")
    assert json.loads(site.run("tail", "recommendations", "-n1", "--no-follow").stdout)["user_id"] == "ann-7"
    Redis.from_url(site.settings.redis).flushall()
    runs += [site.run("rebuild"), site.run("redrive"), site.run("doctor", **scram)]
    assert counts(worker.ready(), "ann-7", TOKEN) == (1, 0)

    for path in ("/v1/users/ann-7/feed", "/v1/users/ann-7/profile"):
        assert [worker.get(path, token)[0] for token in (None, "wrong", TOKEN)] == [401, 401, 200]
    shown = [worker.log, batch.log, worker.get("/metrics")[1], batch.get("/metrics")[1]]
    for text in [*shown, *(run.stdout + run.stderr for run in runs)]:
        assert not [word for word in ("s3cret", "NVDA", "ann-7") if word in text], text


def test_wrong_passwords_are_named_as_the_cause_and_not_shown(site):
    wrong = {
        "TICKERFEED_KAFKA_CLIENT__PASSWORD": "wrong-s3cret",
        "TICKERFEED_KAFKA_CLIENT__CONNECT_SECONDS": "3",
        "TICKERFEED_REDIS": site.settings.redis.replace(REDIS_PASSWORD, "wrong-s3cret"),
    }
    failed = failures(site, wrong)
    assert "password" in failed["kafka"] and "password" in failed["redis"]


def test_servers_that_another_authority_signed_are_refused(site, program, tmp_path):
    stranger, _ = self_signed(program("openssl"), tmp_path)
    wrong = {
        "TICKERFEED_KAFKA_CLIENT__CA_FILE": str(stranger),
        "TICKERFEED_KAFKA_CLIENT__CONNECT_SECONDS": "3",
        "TICKERFEED_REDIS": f"{site.settings.redis.partition('=')[0]}={stranger}",
    }
    failed = failures(site, wrong)
    assert "certificate" in failed["kafka"] and "certificate" in failed["redis"]


@pytest.fixture
def oauth():
    with OAuthServer("feed", KAFKA_PASSWORD, token_seconds=4) as server:
        yield server


def test_a_worker_signs_in_with_oauth_and_outlasts_its_tokens(site, oauth):
    site.stop()
    env = {f"TICKERFEED_KAFKA_CLIENT__{name}": value for name, value in oauth.settings.items()}
    worker = site.start("worker", **env).ready()
    first, sent = oauth.granted, 0
    while oauth.granted < first + 3:
        site.send("trades", [trade("oauth-user", "NVDA")] * 10)
        sent += 10
        assert worker.poll() is None, worker.log
    worker.wait_until(lambda: counts(worker, "oauth-user", TOKEN) == (sent, 0), "every trade")
    assert worker.stop() == 0 and "s3cret" not in worker.log
    wrong = {"TICKERFEED_KAFKA_CLIENT__PASSWORD": "wrong-s3cret"}
    assert "OAuth server gave no token" in failures(site, env | wrong)["kafka"]


def test_a_token_file_is_read_again_for_each_connection(site, tmp_path):
    path = tmp_path / "token"
    settings = replace(site.cluster.settings, mechanism="OAUTHBEARER", token_file=path, connect_seconds=2)
    cluster = replace(site.cluster, settings=settings)
    path.write_text(unsigned_token("another scope", 60))
    with pytest.raises(ConnectionError, match="token"):
        cluster.admin()
    path.write_text(unsigned_token("kafka", 60) + "\n")
    with cluster.admin() as admin:
        assert admin.describe_cluster()["brokers"]


def failures(site, env):
    done = site.run("doctor", status=1, **env)
    assert "s3cret" not in done.stdout and not done.stderr
    return {line.split()[1]: line for line in done.stdout.splitlines() if line.startswith("FAILED")}
