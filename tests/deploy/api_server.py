"""A real kube-apiserver, with no nodes or controllers."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import attempt, run, running, wait_for

ETCD = "http://127.0.0.1:2379"
URL = "https://127.0.0.1:6443"


@contextmanager
def api_server(folder: Path) -> Iterator[None]:
    """While this lasts, kubectl is its admin."""
    token, key = secrets.token_hex(), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", key, "2048")
    os.environ.update(KUBECONFIG=str(folder / "kubeconfig"), KUBECACHEDIR=str(folder / "cache"))

    with (
        running("etcd", f"--data-dir={folder}/etcd", f"--listen-client-urls={ETCD}", f"--advertise-client-urls={ETCD}"),
        running(
            "kube-apiserver",
            f"--etcd-servers={ETCD}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={folder}",
            f"--token-auth-file={folder}/tokens.csv",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            f"--service-account-issuer={URL}",
            "--service-cluster-ip-range=10.96.0.0/24",
        ),
    ):
        authority = folder / "apiserver.crt"
        wait_for("the API server's certificate", authority.exists)
        run("kubectl", "config", "set-cluster", "test", f"--server={URL}", f"--certificate-authority={authority}")
        run("kubectl", "config", "set-credentials", "admin", f"--token={token}")
        run("kubectl", "config", "set-context", "test", "--cluster=test", "--user=admin")
        run("kubectl", "config", "use-context", "test")
        wait_for("the API server", lambda: attempt("kubectl", "get", "--raw=/readyz").returncode == 0)
        yield
