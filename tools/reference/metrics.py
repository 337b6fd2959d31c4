"""The table of metrics, from a running server."""

import http.client
import re
from contextlib import closing
from pathlib import Path

from running_server import running_server
from tables import table


def read_metrics(server: Path) -> str:
    with (
        running_server(server, ["--store=memory"]) as addresses,
        closing(http.client.HTTPConnection(addresses.metrics, timeout=60)) as connection,
    ):
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


def metric_table(page: str) -> str:
    families = re.findall(r"^# HELP (\w+) (.*)\n# TYPE \1 (\w+)\n((?:[^#].*\n)*)", page, re.MULTILINE)
    return table(
        ["Series", "Type", "Labels", "Meaning"],
        ([f"`{name}`", kind, _labels(samples), meaning] for name, meaning, kind, samples in sorted(families)),
    )


def _labels(samples: str) -> str:
    names = set(re.findall(r'(\w+)="', samples)) - {"le"}
    return ", ".join(f"`{name}`" for name in sorted(names))
