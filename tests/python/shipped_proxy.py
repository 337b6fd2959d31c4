"""A real server behind HAProxy, with the configuration that the manifests give it."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import grpc
from support import ROOT, eventually, serve

TOKEN = "0123456789abcdef0123456789abcdef"


def page(address: str, path: str) -> str:
    """Empty unless the server answers with success."""
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=60) as response:
        return str(response.read().decode())
    return ""


@dataclass(frozen=True)
class Proxied:
    address: str
    metrics: str
    """The server's."""
    certificate: Path

    def channel(self, address: str | None = None) -> grpc.Channel:
        """A new connection, to the proxy or to what leads there."""
        options = [
            ("grpc.ssl_target_name_override", "localhost"),
            ("grpc.enable_http_proxy", 0),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        credentials = grpc.ssl_channel_credentials(self.certificate.read_bytes())
        return grpc.secure_channel(address or self.address, credentials, options)


@contextmanager
def _reserved_address() -> Iterator[str]:
    """HAProxy can share the port, and nothing else takes it meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


@contextmanager
def serve_behind_proxy(folder: Path, *flags: str) -> Iterator[Proxied]:
    certificate, key, tokens = folder / "tls.crt", folder / "tls.key", folder / "tokens"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tokens.write_text(f"{TOKEN} acme read-write\n")
    tokens.chmod(0o600)
    haproxy = shutil.which("haproxy", path=os.environ["PATH"] + ":/usr/sbin")
    assert haproxy, "install HAProxy"

    with (
        serve(f"--tls-cert={certificate}", f"--tls-key={key}", f"--tokens-file={tokens}", *flags) as server,
        _reserved_address() as address,
        _reserved_address() as status,
    ):
        environment = {
            "GRPC_LISTEN": address,
            "STATUS_LISTEN": status,
            "TLS_CERT": str(certificate),
            "TLS_CA": str(certificate),
            "TLS_NAME": "localhost",
            "REPLICA_0": server.grpc,
            "REPLICA_0_STATUS_PORT": server.metrics.rpartition(":")[2],
        }
        configuration = ROOT / "deploy/kubernetes/replicated/haproxy.cfg"
        command = ["setpriv", "--pdeathsig=KILL", haproxy, "-db", "-f", str(configuration)]
        with subprocess.Popen(command, env=environment) as proxy:
            try:
                eventually(lambda: proxy.poll() is not None or page(status, "/readyz"))
                assert proxy.poll() is None, "HAProxy did not start"
                yield Proxied(address, server.metrics, certificate)
            finally:
                proxy.kill()
