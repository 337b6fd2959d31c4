"""Gives the pods of some manifests what a cluster would: addresses, DNS, Secrets and volumes."""

import base64
import itertools
import json
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pod import NAMESPACE, Pod
from support import BIN, ROOT, Json, Manifests, attempt, run, running, wait_for

DOMAIN = f"{NAMESPACE}.svc.cluster.local"
DNS = "127.0.0.53"


def read_secrets() -> Json:
    items = json.loads(run("kubectl", "get", "secrets", f"--namespace={NAMESPACE}", "--output=json"))["items"]
    return {
        item["metadata"]["name"]: {key: base64.b64decode(value).decode() for key, value in item["data"].items()}
        for item in items
    }


class Node:
    def __init__(self, manifests: Manifests, folder: Path, credentials: Path, dns: subprocess.Popen[bytes]) -> None:
        self.manifests = manifests
        self.folder = folder
        self.pods: dict[str, Pod] = {}
        self.resolv_conf = folder / "resolv.conf"
        self.resolv_conf.write_text(f"nameserver {DNS}\nsearch {DOMAIN}\n")
        self.secrets = read_secrets()
        self._credentials = credentials
        self._dns = dns
        self._addresses = (f"127.0.1.{number}" for number in itertools.count(1))

    def create(self, name: str, address: str | None = None) -> Pod:
        """The pod WORKLOAD-ORDINAL, with a new address. It is not started."""
        spec = self.manifests.templates()[name.rpartition("-")[0]]["spec"]
        folder = Path(tempfile.mkdtemp(prefix=name, dir=self.folder))
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        mounts = {"resolv.conf": self.resolv_conf}
        for mount in spec["containers"][0]["volumeMounts"]:
            from_template = {"persistentVolumeClaim": {"claimName": f"{mount['name']}-{name}"}}
            volume = volumes.get(mount["name"], from_template)
            mounts[mount["name"]] = self._provide(volume, folder / mount["name"], spec["securityContext"]["fsGroup"])
        self.pods[name] = Pod(spec, address or next(self._addresses), folder, mounts, self.secrets)
        return self.pods[name]

    def start(self, *names: str) -> None:
        pods = [self.create(name) for name in names]
        for pod in pods:
            pod.start()
        self.publish()
        for pod in pods:
            pod.wait_until_ready()

    def remove(self, name: str) -> None:
        self.pods.pop(name).kill()
        self.publish()

    def behind(self, service: str) -> dict[str, Pod]:
        workloads = self.manifests.selected(self.manifests.get("Service", service)["spec"]["selector"])
        return {name: pod for name, pod in self.pods.items() if name.rpartition("-")[0] in workloads}

    def publish(self) -> None:
        """Tells DNS of the pods. A Service's name leads straight to them."""
        serving = {item["metadata"]["name"]: item["spec"]["serviceName"] for item in self.manifests.all("StatefulSet")}
        lines = []
        for service in (item["metadata"]["name"] for item in self.manifests.all("Service")):
            for name, pod in self.behind(service).items():
                lines.append(f"{pod.host} {service}.{DOMAIN}\n")
                if serving.get(name.rpartition("-")[0]) == service:
                    lines.append(f"{pod.host} {name}.{service}.{DOMAIN}\n")
        (self.folder / "hosts").write_text("".join(lines))
        self._dns.send_signal(signal.SIGHUP)

    def wait_for_proxies(self) -> None:
        """Until each sends calls to the replicas that run, and to no other."""

        def is_settled(proxy: Pod) -> bool:
            up = r'^haproxy_server_status{proxy="tensord",server="(.*)",state="UP"} 1$'
            found = re.findall(up, proxy.page("/metrics") or "", re.MULTILINE)
            return set(found) == set(self.behind("tensord-replicas"))

        wait_for("the proxies to find the replicas", lambda: all(map(is_settled, self.behind("tensord").values())))

    def address(self, pod: str | None = None) -> str:
        """Where the Service `tensord` would send a client, or that of one of its pods."""
        pods = self.behind("tensord")
        (port,) = self.manifests.get("Service", "tensord")["spec"]["ports"]
        chosen = pods[pod or min(pods)]
        return f"{chosen.host}:{chosen.port(port['targetPort'])}"

    def client(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        """Runs a program with the credentials that docs/deployment.md makes."""
        return attempt(
            "env",
            f"TENSORD_TLS_CA={self._credentials}/ca.crt",
            f"TENSORD_TLS_SERVER_NAME=tensord.{NAMESPACE}.svc",
            f"TENSORD_TOKEN_FILE={self._credentials}/token",
            *command,
        )

    def try_tensorctl(self, *arguments: str | Path, via: str | None = None) -> subprocess.CompletedProcess[str]:
        return self.client(BIN / "tensorctl", f"--server={self.address(via)}", *arguments)

    def tensorctl(self, *arguments: str | Path, via: str | None = None) -> str:
        result = self.try_tensorctl(*arguments, via=via)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def run_digits_job(self) -> None:
        result = self.client(BIN / "tensord_demo", self.address(), ROOT / "tests/data/digits")
        assert result.returncode == 0, result.stderr

    def _provide(self, volume: Json, folder: Path, group: int) -> Path:
        files, mode = {}, 0o644
        match volume:
            case {"persistentVolumeClaim": {"claimName": claim}}:
                folder = self.folder / claim
            case {"secret": source}:
                files, mode = self.secrets[source["secretName"]], source["defaultMode"]
            case {"configMap": source}:
                files = self.manifests.get("ConfigMap", source["name"])["data"]
            case _:
                assert "emptyDir" in volume
        folder.mkdir(exist_ok=True)
        shutil.chown(folder, group=group)
        folder.chmod(0o2775)
        for name, text in files.items():
            (folder / name).write_text(text)
            (folder / name).chmod(mode)
        return folder


@contextmanager
def node_for(manifests: Manifests, folder: Path, credentials: Path) -> Iterator[Node]:
    (folder / "hosts").touch()
    dns_settings = ("--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/", f"--addn-hosts={folder}/hosts")
    with running("dnsmasq", "--no-daemon", "--bind-interfaces", f"--listen-address={DNS}", *dns_settings) as dns:
        # A SIGHUP that came sooner would end it.
        wait_for("DNS", lambda: run("ss", "--no-header", "--udp", "--listening", "src", DNS))
        node = Node(manifests, folder, credentials, dns)
        try:
            yield node
        finally:
            for pod in node.pods.values():
                pod.kill()
