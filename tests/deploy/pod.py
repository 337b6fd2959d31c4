"""Runs a pod's one container as a kubelet would, with this machine's programs in place of the image."""

import functools
import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import BIN, DEPLOY, Json, attempt, fetch, wait_for

NAMESPACE = "tensord"
ANY_ADDRESS = "0.0.0.0"


@dataclass(frozen=True)
class Image:
    user: str
    path: str
    stop_signal: signal.Signals
    entry_point: tuple[str, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()


def image_named(name: str) -> Image:
    if name == "haproxy:3.4":
        return Image("haproxy", "/usr/sbin:/usr/bin", signal.SIGUSR1)
    if name == "postgres:15":
        return Image("postgres", "/usr/lib/postgresql/15/bin:/usr/bin", signal.SIGINT)
    lines = (DEPLOY / "Dockerfile").read_text().splitlines()
    last = dict(line.split(" ", 1) for line in lines if line.startswith(("ENTRYPOINT ", "ENV ")))
    environment = tuple(re.findall(r"(\w+)=(\S+)", last["ENV"]))
    return Image("tensord", "/usr/local/bin", signal.SIGTERM, tuple(json.loads(last["ENTRYPOINT"])), environment)


class Pod:
    def __init__(self, spec: Json, address: str, folder: Path, mounts: dict[str, Path], secrets: Json) -> None:
        """`address` replaces 0.0.0.0 in the container's settings. `mounts` has a file or folder for each volume, and
        for `resolv.conf`."""
        (self.container,) = spec["containers"]
        self.spec = spec
        self.address = address
        self.host = "127.0.0.1" if address == ANY_ADDRESS else address
        self.image = image_named(self.container["image"])
        self._set_environment(secrets)
        self._sandbox = self._make_sandbox(folder, mounts)

    def start(self) -> None:
        command = [*self.container.get("command", self.image.entry_point), *self.container.get("args", [])]
        self._process = subprocess.Popen([*self._sandbox, *map(self._expand, command)], stdin=subprocess.DEVNULL)

    def wait_until_ready(self) -> None:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            wait_for(f"the {probe} of {self.address}", functools.partial(self.passes, probe))

    def passes(self, probe: str) -> bool:
        assert self._process.poll() is None, f"{self.container['name']} exited with {self._process.returncode}"
        action = self.container[probe]
        if "exec" in action:
            return attempt(*self._sandbox, *action["exec"]["command"]).returncode == 0
        return self.page(action["httpGet"]["path"], action["httpGet"]["port"]) is not None

    def port(self, name: str) -> int:
        return next(int(port["containerPort"]) for port in self.container["ports"] if port["name"] == name)

    def page(self, path: str, port: str = "metrics") -> str | None:
        return fetch(f"http://{self.host}:{self.port(port)}{path}")

    def metric(self, series: str) -> float:
        """The sum of the samples whose name and labels match a regular expression."""
        return sum(map(float, re.findall(rf"^{series} (\S+)$", self.page("/metrics") or "", re.MULTILINE)))

    def ask_to_stop(self) -> None:
        self._signal(self.image.stop_signal)

    def wait_until_stopped(self) -> int:
        """The exit status. Fails where Kubernetes would lose patience."""
        return self._process.wait(self.spec["terminationGracePeriodSeconds"])

    def kill(self) -> None:
        if self._process.poll() is None:
            self._signal(signal.SIGKILL)
            self._process.wait()

    def _signal(self, number: signal.Signals) -> None:
        sandbox = self._process.pid
        for child in Path(f"/proc/{sandbox}/task/{sandbox}/children").read_text().split():
            os.kill(int(child), number)

    def _expand(self, text: str) -> str:
        text = re.sub(r"\$\((\w+)\)", lambda name: self.environment[name[1]], text)
        return text.replace(ANY_ADDRESS, self.address)

    def _set_environment(self, secrets: Json) -> None:
        self.environment = {"PATH": self.image.path, **dict(self.image.environment)}
        for variable in self.container["env"]:
            match variable:
                case {"value": value}:
                    self.environment[variable["name"]] = self._expand(value)
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                    self.environment[variable["name"]] = secrets[name][key]
                case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}:
                    self.environment[variable["name"]] = NAMESPACE
                case _:
                    raise NotImplementedError(variable)

    def _make_sandbox(self, folder: Path, mounts: dict[str, Path]) -> list[str | Path]:
        identity = self.spec["securityContext"]
        user, group = identity["runAsUser"], identity["runAsGroup"]
        (folder / "passwd").write_text(f"{self.image.user}:x:{user}:{group}::/nonexistent:/usr/sbin/nologin\n")
        (folder / "hosts").write_text("127.0.0.1 localhost\n")

        words: list[str | Path] = ["bwrap", "--unshare-pid", "--as-pid-1", "--dev", "/dev", "--proc", "/proc"]
        words += ["--perms", "1777", "--tmpfs", "/dev/shm", "--chdir", "/"]
        for path in ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"):
            words += ["--dir", Path(path).parent, "--ro-bind-try", path, path]
        words += ["--tmpfs", "/usr/local/bin", "--ro-bind", BIN / "tensord", "/usr/local/bin/tensord"]
        for file in (folder / "passwd", folder / "hosts", mounts["resolv.conf"]):
            words += ["--ro-bind", file, f"/etc/{file.name}"]
        for mount in self.container["volumeMounts"]:
            bind = "--ro-bind" if mount.get("readOnly") else "--bind"
            words += ["--dir", mount["mountPath"], bind, mounts[mount["name"]], mount["mountPath"]]

        words += ["--remount-ro", "/", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        words += ["setpriv", f"--reuid={user}", f"--regid={group}", f"--groups={identity['fsGroup']}", "--no-new-privs"]
        return [*words, "env", "--ignore-environment", *(f"{name}={value}" for name, value in self.environment.items())]
