"""A real Prometheus, on one of the shipped configurations."""

import json
import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from node import Node
from support import DEPLOY, Json, fetch, running, wait_for

ADDRESS = "127.0.0.1:9090"


@contextmanager
def prometheus(configuration: str, node: Node) -> Iterator[None]:
    """It uses the node's DNS, and scrapes and evaluates each second."""
    copy = node.folder / configuration
    copy.write_text((DEPLOY / "prometheus" / configuration).read_text().replace("_interval: 15s", "_interval: 1s"))
    (node.folder / "alerts.yml").symlink_to(DEPLOY / "prometheus/alerts.yml")
    with running(
        *("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/resolv.conf && exec "$@"', node.resolv_conf),
        *("prometheus", f"--config.file={copy}", f"--web.listen-address={ADDRESS}"),
        f"--storage.tsdb.path={node.folder}/samples",
    ):
        wait_for("Prometheus", lambda: fetch(f"http://{ADDRESS}/-/ready"))
        yield


def ask(endpoint: str, **parameters: str) -> Json:
    answer = fetch(f"http://{ADDRESS}/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}")
    assert answer, f"Prometheus refused {endpoint} {parameters}"
    return dict(json.loads(answer)["data"])


def query(expression: str) -> list[Any]:
    return list(ask("query", query=expression)["result"])
