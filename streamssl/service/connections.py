"""Where Kafka and Redis are, and how to log in to them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from streamssl.service.keys import Keys

if TYPE_CHECKING:
    import ssl

    from faust.types.auth import CredentialsT
    from redis import Redis

REDIS_TIMEOUT = 5.0


class Connections(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that the daemon and its clients share."""

    broker: Annotated[
        str, Meta(description="Kafka's address, as HOST:PORT; separate several with commas.")
    ] = "127.0.0.1:9092"
    redis: Annotated[
        str, Meta(description="Redis's address: redis://HOST:PORT/DB, or rediss:// for TLS.")
    ] = "redis://127.0.0.1:6379/0"
    prefix: Annotated[
        str,
        Meta(
            pattern=r"\A[A-Za-z0-9_-]{1,100}\Z",
            description="Starts every topic and Redis key, and names the consumer group.",
        ),
    ] = "streamssl"
    kafka_tls: Annotated[
        bool, Meta(description="Use TLS for Kafka. A CA or certificate file implies it.")
    ] = False
    kafka_ca_file: Annotated[
        str | None, Meta(description="A PEM file of the authorities that vouch for the brokers.")
    ] = None
    kafka_cert_file: Annotated[
        str | None, Meta(description="A PEM file with this client's certificate and key.")
    ] = None
    kafka_sasl: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None,
        Meta(description="The SASL mechanism with which to log in to Kafka."),
    ] = None
    kafka_username: Annotated[str | None, Meta(description="The SASL user.")] = None
    kafka_password: Annotated[
        str | None, Meta(description="The SASL password. Prefer the variable to the flag.")
    ] = None
    redis_password: Annotated[
        str | None, Meta(description="Redis's password. Prefer the variable to the flag.")
    ] = None
    redis_ca_file: Annotated[
        str | None, Meta(description="A PEM file of the authorities that vouch for Redis.")
    ] = None

    def __post_init__(self) -> None:
        # No message here repeats a value that could hold a password.
        for address in self.brokers:
            host, _, port = address.rpartition(":")
            if not host or not port.isdecimal() or int(port) > 65535 or set(host) & set("/@"):
                raise ValueError("--broker takes HOST:PORT, or several separated by commas")
        if not _is_redis_url(self.redis):
            raise ValueError(
                "--redis takes redis://HOST:PORT/DB, rediss://HOST:PORT/DB or unix:///PATH; "
                "put a password with punctuation in STREAMSSL_REDIS_PASSWORD"
            )
        login = (self.kafka_sasl, self.kafka_username, self.kafka_password)
        if any(login) and not all(login):
            raise ValueError("give --kafka-sasl, --kafka-username and --kafka-password together")
        if self.redis_ca_file and not self.redis.startswith("rediss://"):
            raise ValueError("--redis-ca-file needs a --redis address that starts with rediss://")
        if self.kafka_ca_file or self.kafka_cert_file:
            _tls_context(self.kafka_ca_file, self.kafka_cert_file)
        if self.redis_ca_file:
            _tls_context(self.redis_ca_file, None)

    def __repr__(self) -> str:
        return f"Connections({self.broker!r}, {self.redis_address!r}, prefix={self.prefix!r})"

    @property
    def brokers(self) -> list[str]:
        return [address.strip() for address in self.broker.split(",")]

    @property
    def redis_address(self) -> str:
        """Redis's address without its login or options: the form for logs and errors."""
        url = urlsplit(self.redis)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    @property
    def keys(self) -> Keys:
        return Keys(self.prefix)

    @property
    def group(self) -> str:
        return self.prefix

    def topic(self, name: str) -> str:
        """The full name of one of our topics: documents, labels, changes, dead-letters, ..."""
        return f"{self.prefix}.{name}"

    def kafka_config(self) -> dict[str, Any]:
        """The settings that every confluent-kafka client starts from."""
        protocol = "SSL" if self._uses_tls else "PLAINTEXT"
        config = {
            "bootstrap.servers": ",".join(self.brokers),
            "security.protocol": f"SASL_{protocol}" if self.kafka_sasl else protocol,
            "ssl.ca.location": self.kafka_ca_file,
            "ssl.certificate.location": self.kafka_cert_file,
            "ssl.key.location": self.kafka_cert_file,
            "sasl.mechanism": self.kafka_sasl,
            "sasl.username": self.kafka_username,
            "sasl.password": self.kafka_password,
        }
        return {name: value for name, value in config.items() if value}

    def producer_config(self) -> dict[str, Any]:
        """The settings of a producer that keeps each key's messages in order, with no repeats."""
        return self.kafka_config() | {
            "enable.idempotence": True,
            # The Java client's choice of partition, so that an id has one whoever sends it.
            "partitioner": "murmur2_random",
            "compression.type": "lz4",
        }

    @property
    def faust_brokers(self) -> list[str]:
        return [f"kafka://{address}" for address in self.brokers]

    def faust_credentials(self) -> CredentialsT | None:
        """The `broker_credentials` of a Faust app."""
        from faust.auth import SASLCredentials, SSLCredentials

        context = _tls_context(self.kafka_ca_file, self.kafka_cert_file) if self._uses_tls else None
        if self.kafka_sasl:
            # With SASL, Faust ignores the app's own `ssl_context` and connects in plain text.
            return SASLCredentials(
                mechanism=self.kafka_sasl,
                username=self.kafka_username,
                password=self.kafka_password,
                ssl_context=context,
            )
        return SSLCredentials(context) if context else None

    def redis_client(self) -> Redis:
        """A client that connects on first use, and fails fast: callers decide when to retry."""
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        tls = {"ssl_ca_certs": self.redis_ca_file} if self.redis_ca_file else {}
        return Redis.from_url(
            self.redis,
            password=self.redis_password,
            socket_timeout=REDIS_TIMEOUT,
            socket_connect_timeout=REDIS_TIMEOUT,
            retry=Retry(NoBackoff(), retries=0),
            **tls,
        )

    @property
    def _uses_tls(self) -> bool:
        return bool(self.kafka_tls or self.kafka_ca_file or self.kafka_cert_file)


def _tls_context(ca_file: str | None, cert_file: str | None) -> ssl.SSLContext:
    """A context that checks the server's certificate and name."""
    import ssl

    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ValueError(f"cannot read {ca_file} as PEM certificates: {error}") from None
    try:
        if cert_file:
            context.load_cert_chain(cert_file, password="")  # never a prompt
    except OSError as error:
        raise ValueError(
            f"--kafka-cert-file needs a certificate and its unencrypted key, as PEM: {error}"
        ) from None
    return context


def _is_redis_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        port = url.port
    except ValueError:
        return False
    # An @ after the host means that punctuation in a password has split the URL in the wrong place.
    if "@" in url.path + url.query + url.fragment:
        return False
    if url.scheme == "unix":
        return bool(url.path)
    database = url.path.strip("/") or "0"
    is_tcp = url.scheme in ("redis", "rediss") and bool(url.hostname) and port != 0
    return is_tcp and database.isdecimal()
