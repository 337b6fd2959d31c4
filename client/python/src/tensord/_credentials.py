"""How a client proves who it is, and knows its server."""

import dataclasses
import ipaddress
import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc

from tensord._errors import InvalidArgumentError
from tensord._local_files import PathLike

_TOKEN_FILE_PERIOD = 1.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Credentials:
    """TLS and authentication. The default is neither."""

    tls: bool = False
    """Use TLS, trusting gRPC's default authorities. The next three imply it."""
    tls_ca: PathLike | None = None
    """A PEM file of the authorities to trust instead."""
    tls_server_name: str | None = None
    """The name to expect in the server's certificate, if not the address's host."""
    client_cert: PathLike | None = None
    """A PEM file, which goes with `client_key`, for mutual TLS."""
    client_key: PathLike | None = None
    token: str | None = dataclasses.field(default=None, repr=False)
    token_file: PathLike | None = None
    """Holds the token alone, and is read again at most once a second."""
    allow_plaintext_token: bool = False
    """Without TLS, a token goes only to loopback or a Unix socket unless this is set."""
    tenant: str | None = None
    """For an admin: the tenant to act as."""

    @classmethod
    def from_environment(cls) -> "Credentials":
        """Takes each field from the variable named after it, such as TENSORD_TLS_CA."""
        given: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            variable = f"TENSORD_{field.name.upper()}"
            if text := os.environ.get(variable):
                given[field.name] = _switch(variable, text) if field.type is bool else text
        return cls(**given)


def _switch(variable: str, text: str) -> bool:
    if text not in ("true", "1", "false", "0"):
        raise InvalidArgumentError(f"{variable} must be true or false, not {text!r}")
    return text in ("true", "1")


def _word(text: str, what: str) -> str:
    if not re.fullmatch(r"[!-~]{1,4096}", text):
        raise InvalidArgumentError(f"{what} must be one word of 1 to 4096 printable ASCII characters")
    return text


def _read_token(path: PathLike) -> str:
    return _word(Path(path).read_text("utf-8-sig", "replace").strip(), f"the token in {path}")


def _read_pem(path: PathLike | None, label: str) -> bytes | None:
    if not path:
        return None
    pem = Path(path).read_bytes()
    if f"{label}-----".encode() not in pem:
        raise InvalidArgumentError(f"{path} holds no {label} in PEM form")
    return pem


def _is_local(address: str) -> bool:
    """No name but `localhost` counts, since what another resolves to can change."""
    if address.startswith(("unix:", "unix-abstract:")):
        return True
    host = re.sub(r"^(dns:///|dns:|ipv4:|ipv6:)|:\d*$", "", address)
    try:
        if host.startswith("[") and host.endswith("]"):
            ip = ipaddress.IPv6Address(host[1:-1])
            return (ip.ipv4_mapped or ip).is_loopback
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    """Credentials in use for one address."""

    def __init__(self, credentials: Credentials, address: str) -> None:
        self.credentials = credentials
        self._address = address
        self._encrypts = any(
            (credentials.tls, credentials.tls_ca, credentials.tls_server_name, credentials.client_cert)
        )
        self._token = ""
        self._next_reading = math.inf
        if bool(credentials.client_cert) != bool(credentials.client_key):
            raise InvalidArgumentError("a client certificate and its key go together; give both or neither")
        if credentials.token and credentials.token_file:
            raise InvalidArgumentError("give a token or a token file, not both")
        if credentials.tenant:
            _word(credentials.tenant, "the tenant")
        if credentials.token:
            self._token = _word(credentials.token.strip(), "the token")
        if credentials.token_file:
            self._token = _read_token(credentials.token_file)
            if os.path.isfile(credentials.token_file):  # A pipe can be read only once.
                self._next_reading = time.monotonic() + _TOKEN_FILE_PERIOD
        if self._token and not (self._encrypts or _is_local(address) or credentials.allow_plaintext_token):
            raise InvalidArgumentError(
                f"the token would travel to {address} unencrypted; turn TLS on, or allow a plaintext token"
            )

    def open_channel(self, options: dict[str, int | str]) -> grpc.Channel:
        credentials = self.credentials
        if _is_local(self._address):
            # gRPC obeys http_proxy even for loopback, and a token would leave the machine after all.
            options = {**options, "grpc.enable_http_proxy": 0}
        if not self._encrypts:
            return grpc.insecure_channel(self._address, list(options.items()))
        if name := credentials.tls_server_name:
            options = {**options, "grpc.ssl_target_name_override": _word(name, "the TLS server name")}
        tls = grpc.ssl_channel_credentials(
            _read_pem(credentials.tls_ca, "CERTIFICATE"),
            _read_pem(credentials.client_key, "PRIVATE KEY"),
            _read_pem(credentials.client_cert, "CERTIFICATE"),
        )
        return grpc.secure_channel(self._address, tls, list(options.items()))

    def metadata(self) -> dict[str, str]:
        if self.credentials.token_file and time.monotonic() >= self._next_reading:
            self._next_reading = time.monotonic() + _TOKEN_FILE_PERIOD
            with suppress(OSError, InvalidArgumentError):  # It is being replaced, and the last token may still do.
                self._token = _read_token(self.credentials.token_file)
        entries = {"authorization": self._token and f"Bearer {self._token}", "tensord-tenant": self.credentials.tenant}
        return {key: value for key, value in entries.items() if value}

    def advice_on(self, failure: str) -> str:
        """What to check when there is no connection. gRPC tells the causes apart only in words."""
        if self._encrypts and re.search("not in peer certificate|Hostname Verification", failure):
            return "its certificate is for another name; use that name as the address or as the TLS server name"
        if self._encrypts and "andshake" in failure:
            return "the TLS handshake failed; check that the server has TLS, and that the CA signed its certificate"
        if self.credentials.client_key and "empty address list" in failure:
            return "check that the client key has no passphrase and belongs to the client certificate"
        if not re.search("Socket closed|reset by peer|Broken pipe|End of TCP stream|alert", failure):
            return "check the address, and that tensord is running there"
        if not self._encrypts:
            return "if the server is running, it may need TLS"
        if self.credentials.client_cert:
            return "if the server is running, it may not trust the client certificate"
        return "if the server is running, it may need a client certificate"
