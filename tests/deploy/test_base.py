"""The single server, with nothing of its manifests changed."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from node import Node, node_for
from pod import ANY_ADDRESS, Pod
from prometheus import prometheus, query
from support import BIN, attempt, documented_commands, render, run, wait_for


def start_server(node: Node) -> Pod:
    pod = node.create("tensord-0", ANY_ADDRESS)
    pod.start()
    pod.wait_until_ready()
    return pod


@pytest.fixture(scope="module")
def base(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Node]:
    with node_for(render("base"), tmp_path_factory.mktemp("base"), checkout / "secrets") as node:
        start_server(node)
        yield node


def test_it_serves_the_digits_job(base: Node) -> None:
    base.run_digits_job()


def test_the_documented_call_needs_its_token(base: Node, checkout: Path) -> None:
    assert run("bash", "-c", documented_commands("Calling it"), cwd=checkout) == "42\n"
    without = attempt(
        BIN / "tensorctl", "--server=localhost:50051", "--tls-ca", checkout / "secrets/ca.crt", "eval", "1"
    )
    assert "UNAUTHENTICATED" in without.stderr


def test_the_scrape_configuration_for_fixed_addresses_finds_it(base: Node) -> None:
    with prometheus("prometheus.yml", base):
        wait_for("a scrape", lambda: query('tensord_build_info{job="tensord", namespace="local"}'))


def test_it_drains_and_its_successor_has_its_sessions(base: Node) -> None:
    base.tensorctl("variable", "[1, 2, 3]", "--as", "kept")
    pod = base.pods["tensord-0"]
    pod.ask_to_stop()
    wait_for("the server to turn unready", lambda: not pod.passes("readinessProbe"))
    assert pod.passes("livenessProbe")
    assert pod.wait_until_stopped() == 0

    start_server(base)
    assert base.tensorctl("eval", "sum(kept)") == "6"
