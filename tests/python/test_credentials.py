import subprocess

import numpy as np
import pytest
from support import eventually, serve

import tensord
from tensord import Credentials

NO_RETRIES = tensord.RetryPolicy(max_wait=0)


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:tensord.test"]
    for name, subject, more in (
        ("ca", "ca", []),
        ("server", "tensord.test", signed),
        ("client", "acme/OU=read-write", signed),
    ):
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={subject}"
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        subprocess.run([*command.split(), *files, *more], cwd=folder, check=True, capture_output=True)
    (folder / "tokens").write_text("writer acme read-write\nreader acme read-only\nroot ops admin\n")
    return folder


@pytest.fixture(scope="module")
def connect(secrets):
    files = {"tls-cert": "server.crt", "tls-key": "server.key", "tls-client-ca": "ca.crt", "tokens-file": "tokens"}
    trust = {"tls_ca": secrets / "ca.crt", "tls_server_name": "tensord.test"}
    with serve(*(f"--{flag}={secrets / file}" for flag, file in files.items())) as server:
        yield lambda **fields: tensord.connect(server.grpc, credentials=Credentials(**trust | fields), retry=NO_RETRIES)


def test_tokens_certificates_and_tenants(connect, secrets):
    variable = connect(token="writer").variable(np.ones(1 << 20), name="v")
    certified = connect(client_cert=secrets / "client.crt", client_key=secrets / "client.key")
    for s in certified, connect(token="reader"), connect(token="root", tenant="acme"):
        assert s.eval("sum(v)") == 1 << 20
    assert "v" not in connect(token="root")
    with pytest.raises(ValueError, match="under other credentials"):
        certified.eval(variable)


def test_refusals(connect):
    for fields in {}, {"token": "unknown"}:
        with pytest.raises(tensord.UnauthenticatedError):
            connect(**fields)
    with pytest.raises(tensord.PermissionDeniedError):
        connect(token="reader").variable(1)


def test_a_failed_handshake_says_what_to_check(connect):
    for fields, advice in (
        ({"tls_ca": None, "tls_server_name": None}, "may need TLS"),
        ({"tls_ca": None}, "that the CA signed"),
        ({"tls_server_name": "other.test"}, "for another name"),
    ):
        with pytest.raises(tensord.UnavailableError, match=advice):
            connect(token="writer", **fields)


def test_a_token_file_is_read_again(connect, tmp_path):
    file = tmp_path / "token"
    file.write_text("\ufeffroot\r\n", "utf-8")
    connect(token="writer").variable(1, name="acmes")
    s = connect(token_file=file)
    assert "acmes" not in s
    file.write_text("writer")
    eventually(lambda: "acmes" in s)


def test_mistakes_are_refused_before_any_call(server, secrets):
    for fields, complaint in (
        ({"client_cert": secrets / "client.crt"}, "go together"),
        ({"token": "a", "token_file": secrets / "tokens"}, "not both"),
        ({"token_file": secrets / "tokens"}, "one word"),
        ({"tls_ca": secrets / "ca.key"}, "no CERTIFICATE"),
    ):
        with pytest.raises(ValueError, match=complaint):
            tensord.Client(server.grpc, credentials=Credentials(**fields))


def test_a_token_travels_unencrypted_only_to_this_machine(server):
    """All are spellings of the test's server, but only the first three are sure to mean loopback."""
    port = server.grpc.rpartition(":")[2]
    for host in "localhost", "dns:///127.0.0.1", "[::ffff:127.0.0.1]":
        tensord.Client(f"{host}:{port}", credentials=Credentials(token="a")).close()
    for host in "0.0.0.0", "127.1":
        with pytest.raises(ValueError, match="unencrypted"):
            tensord.Client(f"{host}:{port}", credentials=Credentials(token="a"))


def test_from_the_environment(monkeypatch):
    monkeypatch.setattr("os.environ", {"TENSORD_TLS": "true", "TENSORD_TOKEN": "hidden", "TENSORD_TENANT": ""})
    assert Credentials.from_environment() == Credentials(tls=True, token="hidden")
    assert "hidden" not in repr(Credentials.from_environment())
    monkeypatch.setattr("os.environ", {"TENSORD_TLS": "yes"})
    with pytest.raises(ValueError, match="TENSORD_TLS must be"):
        Credentials.from_environment()
