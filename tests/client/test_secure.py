"""TLS and logins against the real servers, for the daemon and the client commands."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
import trustme
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from cryptography.hazmat.primitives import serialization
from msgspec import structs

from streamssl.service.client import Client
from streamssl.service.connections import Connections
from tests.client.helpers import POSTS, json_lines, parsed, readiness, running_daemon, streamssl
from tests.servers import KafkaServer, RedisServer, UnavailableError, free_port, wait_until
from tests.servers.redis import find_program

SECRET = "s3cr3t"  # every password below holds it, the wrong ones too
PASSWORD = f"{SECRET}/@#?-right"
WRONG = f"{SECRET}-wrong"
LISTENERS = {"MUTUAL": "SSL", "SASLTLS": "SASL_SSL", "SASL": "SASL_PLAINTEXT"}


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """Paths of an authority, of an unrelated one, and of certificates with their keys."""
    folder = tmp_path_factory.mktemp("pem")
    authority = trustme.CA()
    files = {"ca": authority.cert_pem.bytes(), "stranger": trustme.CA().cert_pem.bytes()}
    for name, identity in {"server": "127.0.0.1", "client": "client.example"}.items():
        issued = authority.issue_cert(identity, common_name=name)
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(  # the only form that Kafka reads
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        files[name] = pkcs8 + issued.cert_chain_pems[0].bytes()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return {name: str(folder / name) for name in files}


@pytest.fixture(scope="module")
def broker(tmp_path_factory, pem):
    security = "org.apache.kafka.common.security"
    plain = f'{security}.plain.PlainLoginModule required user_ada="{PASSWORD}";'
    scram = f"{security}.scram.ScramLoginModule required;"
    logins = {"plain": plain, "scram-sha-256": scram, "scram-sha-512": scram}
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": pem["server"],
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": pem["ca"],
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(logins).upper(),
    } | {
        f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
        for listener in ("sasltls", "sasl")
        for mechanism, login in logins.items()
    }
    with KafkaServer(tmp_path_factory.mktemp("secure"), properties, LISTENERS) as server:
        admin = server.admin()
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            credential = ScramCredentialInfo(mechanism, 4096)
            user = UserScramCredentialUpsertion("ada", credential, PASSWORD.encode())
            admin.alter_user_scram_credentials([user])["ada"].result(30)
        yield server


@pytest.fixture(scope="module")
def secure(broker, pem, tmp_path_factory):
    """Makes connections to one of the broker's listeners, and to Redis with TLS and a password."""
    probe = [find_program("redis-server"), "--tls-port", "none"]
    if "Bad directive" in subprocess.run(probe, capture_output=True, text=True).stderr:
        raise UnavailableError("this redis-server was built without TLS")
    port = free_port()
    options = ["--requirepass", PASSWORD, "--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", pem["server"], "--tls-key-file", pem["server"]]

    def connect(listener="SASLTLS", mechanism="SCRAM-SHA-512", **changes):
        settings = {
            "broker": broker.addresses[listener],
            "prefix": f"secure-{uuid.uuid4().hex[:8]}",
            "redis": f"rediss://127.0.0.1:{port}",
            "redis_password": PASSWORD,
            "redis_ca_file": pem["ca"],
        }
        if listener != "SASL":
            settings["kafka_ca_file"] = pem["ca"]
        if listener == "MUTUAL":
            settings["kafka_cert_file"] = pem["client"]
        if "SASL" in listener:
            settings |= {"kafka_sasl": mechanism, "kafka_username": "ada"}
            settings["kafka_password"] = PASSWORD
        return Connections(**settings | changes)

    with RedisServer(tmp_path_factory.mktemp("redis"), *options):
        yield connect


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [
        ("MUTUAL", None),
        ("SASLTLS", "PLAIN"),
        ("SASLTLS", "SCRAM-SHA-512"),
        ("SASL", "SCRAM-SHA-256"),
    ],
)
def test_a_document_is_labelled_over_secure_connections(secure, tmp_path, listener, mechanism):
    connections = secure(listener, mechanism)
    with running_daemon(connections, tmp_path, "--log-level", "debug") as url:
        sent = streamssl("send", "-", connections=connections, input=json_lines(POSTS))
        assert sent.returncode == 0, sent.stderr
        client = Client(**structs.asdict(connections))
        wait_until(lambda: (result := client.get("a2")) and result.label == "astronomy")
        status = streamssl("status", "--url", url, "--json")
    assert status.returncode == 0
    assert SECRET not in (tmp_path / "log").read_text() + status.stdout + sent.stderr


def test_get_and_dead_letters_log_in(secure, broker):
    connections = secure()
    broker.produce(connections.topic("dead-letters"), [(b"key", b"value")])
    listed = streamssl("dead-letters", connections=connections)
    assert [letter["value"] for letter in parsed(listed.stdout)] == ["value"]
    assert "No result for 'a1'" in streamssl("get", "a1", connections=connections).stderr


def test_the_commands_say_why_they_were_turned_away(secure, pem):
    redis = secure().redis
    in_url = redis.replace("//", f"//:{WRONG}@")
    cases = [
        ("send", secure(kafka_password=WRONG), "--kafka-password"),
        ("send", secure(mechanism="PLAIN", kafka_password=WRONG), "--kafka-password"),
        ("dead-letters", secure(kafka_password=WRONG), "--kafka-password"),
        ("send", secure(kafka_ca_file=pem["stranger"]), "certificate verify failed"),
        ("send", secure(kafka_ca_file=None, kafka_tls=True), "certificate verify failed"),
        ("send", secure(kafka_ca_file=None), "--kafka-tls"),
        ("send", secure("MUTUAL", kafka_cert_file=None), "--kafka-cert-file"),
        ("get", secure(redis_password=WRONG), "STREAMSSL_REDIS_PASSWORD"),
        ("get", secure(redis_password=None), "STREAMSSL_REDIS_PASSWORD"),
        ("get", secure(redis_password=None, redis=in_url), "STREAMSSL_REDIS_PASSWORD"),
        ("get", secure(redis_ca_file=pem["stranger"]), "certificate verify failed"),
        ("get", secure(redis=redis.replace("127.0.0.1", "localhost")), "mismatch"),
    ]

    def attempt(case):
        command, connections, _ = case
        arguments = {"send": ["-"], "get": ["a1"]}.get(command, [])
        return streamssl(command, *arguments, connections=connections, input=json_lines(POSTS))

    with ThreadPoolExecutor(4) as pool:  # each spends most of its time waiting
        outcomes = list(pool.map(attempt, cases))
    for done, (_, _, hint) in zip(outcomes, cases, strict=True):
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
        assert hint in done.stderr
        assert SECRET not in done.stderr


def test_a_daemon_that_is_turned_away_says_why_and_keeps_its_secrets(secure, tmp_path):
    in_url = secure().redis.replace("//", f"//:{WRONG}@")
    connections = secure(kafka_password=WRONG, redis_password=None, redis=in_url)
    with running_daemon(connections, tmp_path, "--log-level", "debug", ready=False) as url:
        wait_until(lambda: "authentication" in readiness(url)[1].lower(), 120)
        status = streamssl("status", "--url", url)
    assert status.returncode == 1
    assert "not ready" in status.stdout
    assert SECRET not in (tmp_path / "log").read_text() + status.stdout


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"redis": f"redis://:{SECRET}/x@127.0.0.1:1"}, "--redis takes"),
        ({"redis": f"redis://:1#{SECRET}@127.0.0.1:1"}, "--redis takes"),
        ({"redis": f":{SECRET}@127.0.0.1:1"}, "--redis takes"),
        ({"broker": f"ada:{SECRET}@127.0.0.1:1"}, "--broker takes"),
        ({"kafka_password": SECRET}, "together"),
        ({"redis_ca_file": __file__}, "rediss://"),
        ({"kafka_ca_file": "absent.pem"}, "absent.pem"),
        ({"kafka_cert_file": __file__}, "a certificate and its unencrypted key"),
    ],
)
def test_unsafe_or_garbled_settings_are_refused_without_their_secrets(settings, hint):
    with pytest.raises(msgspec.ValidationError, match=hint) as refusal:
        Client(**settings)
    assert SECRET not in str(refusal.value)


def test_printed_settings_hold_no_secret():
    connections = Connections(
        redis=f"redis://ada:{SECRET}@127.0.0.1:1/2?password={SECRET}", redis_password=SECRET
    )
    assert SECRET not in repr(connections)
    assert connections.redis_address == "redis://127.0.0.1:1/2"
