from collections.abc import Iterator
from pathlib import Path

import pytest
from api_server import api_server
from node import Node, node_for
from support import DEPLOY, documented_commands, render, run


@pytest.fixture(scope="session")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Starts the API server, and makes the documented Secrets in a folder that stands for the project's root."""
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "deploy").symlink_to(DEPLOY)
    (folder / "build").symlink_to(DEPLOY.parent / "build")
    with api_server(tmp_path_factory.mktemp("api")):
        commands = documented_commands("Secrets") + documented_commands("The trial's database")
        run("bash", "-euo", "pipefail", "-c", commands, cwd=folder)
        yield folder


@pytest.fixture(scope="module")
def trial(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Node]:
    """The trial's database, three replicas and two proxies."""
    with node_for(render("monitored/trial"), tmp_path_factory.mktemp("trial"), checkout / "secrets") as node:
        node.start("tensord-postgres-0", "tensord-0", "tensord-1", "tensord-2", "tensord-proxy-0", "tensord-proxy-1")
        node.wait_for_proxies()
        yield node
