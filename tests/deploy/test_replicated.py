"""Replicas, proxies and the trial's database. Each test leaves as many of them running as it found."""

import base64
import copy
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from node import Node
from support import documented_commands, render, run, wait_for

REPLICAS = ["tensord-0", "tensord-1", "tensord-2"]


def create_ephemeral_sessions(node: Node, prefix: str) -> set[str]:
    """The names are fixed, and so are the replicas that they go to."""
    return {node.tensorctl("session", "create", f"{prefix}-{n}", "--ephemeral") for n in range(24)}


def reachable(node: Node, sessions: set[str], via: str) -> set[str]:
    return {name for name in sessions if node.try_tensorctl("session", "describe", name, via=via).returncode == 0}


def calls_started(node: Node, method: str) -> list[float]:
    return [node.pods[name].metric(f'grpc_server_started_total{{grpc_method="{method}".*') for name in REPLICAS]


def test_they_serve_the_digits_job(trial: Node) -> None:
    trial.run_digits_job()


def test_large_tensors_pass_through_the_proxy(trial: Node, tmp_path: Path) -> None:
    file = tmp_path / "large.npy"
    trial.tensorctl("eval", "arange(2**23)", "--out", file)
    trial.tensorctl("variable", "--file", file, "--as", "large")
    assert trial.tensorctl("eval", "all(large == arange(2**23))") == "True"
    trial.tensorctl("release", "large")


def test_proxies_agree_on_sessions_and_scaling_moves_few(trial: Node) -> None:
    before = calls_started(trial, "CreateSession")
    sessions = create_ephemeral_sessions(trial, "routed")
    assert all(now > then for now, then in zip(calls_started(trial, "CreateSession"), before, strict=True))

    trial.start("tensord-3")
    trial.remove("tensord-proxy-1")
    trial.start("tensord-proxy-1")
    trial.wait_for_proxies()
    moved = sessions - reachable(trial, sessions, via="tensord-proxy-1")
    assert 0 < len(moved) < len(sessions) / 2
    assert trial.pods["tensord-3"].metric('grpc_server_started_total{grpc_method="DescribeSession".*') == len(moved)

    trial.remove("tensord-3")
    trial.wait_for_proxies()
    assert reachable(trial, sessions, via="tensord-proxy-1") == sessions


def test_calls_without_a_session_are_spread_even_from_one_connection(trial: Node, checkout: Path) -> None:
    empty_message = trial.folder / "request"
    empty_message.write_bytes(bytes(5))
    token = (checkout / "secrets/token").read_text().strip()
    before = calls_started(trial, "ListOps")
    connections = run(
        *("curl", "--silent", "--http2", "--noproxy", "*", "--cacert", checkout / "secrets/ca.crt"),
        *("--connect-to", f"::{trial.address()}", "--data-binary", f"@{empty_message}"),
        *("--header", "content-type: application/grpc", "--header", "te: trailers"),
        *("--header", f"authorization: Bearer {token}", "--write-out", "%{num_connects}\n"),
        *("--output", "/dev/null", "https://tensord/tensord.v1.TensorService/ListOps") * 30,
    )
    assert sum(map(int, connections.split())) == 1
    shares = [now - then for now, then in zip(calls_started(trial, "ListOps"), before, strict=True)]
    assert sum(shares) == 30
    assert min(shares) >= 3


def test_a_durable_session_outlasts_a_rollout_to_new_addresses(trial: Node) -> None:
    trial.tensorctl("variable", "0", "--as", "count")
    for name in REPLICAS:
        trial.remove(name)
        trial.wait_for_proxies()
        trial.tensorctl("assign", "count", "count + 1")
        trial.start(name)
        trial.wait_for_proxies()
    assert trial.tensorctl("eval", "count") == "3"


def test_a_replica_and_a_proxy_drain_in_time_and_fail_no_call(trial: Node) -> None:
    leaving = {name: trial.pods[name] for name in ("tensord-2", "tensord-proxy-1")}
    for pod in leaving.values():
        pod.ask_to_stop()
    wait_for("both to turn unready", lambda: not any(pod.passes("readinessProbe") for pod in leaving.values()))
    with ThreadPoolExecutor() as pool:
        exits = [pool.submit(pod.wait_until_stopped) for pod in leaving.values()]
        while not all(status.done() for status in exits):
            trial.tensorctl("--retry-wait=0", "ops", via="tensord-proxy-0")
    assert [status.result() for status in exits] == [0, 0]
    trial.start(*leaving)
    trial.wait_for_proxies()


def test_the_database_keeps_its_data_over_a_restart(trial: Node) -> None:
    trial.tensorctl("session", "create", "stored")
    database = trial.pods["tensord-postgres-0"]
    database.ask_to_stop()
    assert database.wait_until_stopped() == 0
    trial.start("tensord-postgres-0")
    assert "stored" in trial.tensorctl("--retry-wait=30s", "session", "list").split()


def test_a_proxy_refuses_replicas_whose_certificate_it_cannot_verify(trial: Node, tmp_path: Path) -> None:
    other = tmp_path / "other.crt"
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=other", "-out", other, cwd=tmp_path)
    right = trial.secrets["tensord-tls"]
    trial.secrets["tensord-tls"] = right | {"ca.crt": other.read_text()}
    trial.start("tensord-proxy-2")
    trial.secrets["tensord-tls"] = right
    result = trial.try_tensorctl("--retry-wait=0", "eval", "1", via="tensord-proxy-2")
    trial.remove("tensord-proxy-2")
    assert "UNAVAILABLE" in result.stderr


def test_replicated_takes_the_documented_address_of_a_database(trial: Node) -> None:
    url = trial.secrets["tensord-database"]["url"]
    commands = documented_commands("Your database").strip() + " --dry-run=client --output=json"
    secret = json.loads(run("env", f"DATABASE_URL={url}", "bash", "-euo", "pipefail", "-c", commands))
    assert secret["metadata"]["name"] == "tensord-database"
    assert base64.b64decode(secret["data"]["url"]).decode() == url

    # So what runs here for `trial` is also what `replicated` would run.
    for name, template in render("replicated").templates().items():
        pods = copy.deepcopy([template, trial.manifests.templates()[name]])
        for pod in pods:
            del pod["spec"]["containers"][0]["resources"]["requests"]
        assert pods[0] == pods[1]
