"""Follows a fit: its reports, its display, and its resumption after a broken connection."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tensord import v1
from tensord._progress import StatusLine, is_shown
from tensord._request import Request
from tensord._retry import Backoff

Verbosity: TypeAlias = Literal["auto", 0, 1, 2] | bool


@dataclass(frozen=True)
class FitProgress:
    """A report of `Model.fit`."""

    epoch: int
    """Counted from 0."""
    step: int
    """How many of the epoch's `steps` are made."""
    steps: int
    logs: dict[str, float]
    """Means over the epoch so far."""
    committed: bool
    """The epoch is over, and stored."""


@dataclass
class History:
    """As in Keras: the epochs that were run, and for each name in the logs its value in each of them."""

    epoch: list[int] = field(default_factory=list)
    history: dict[str, list[float]] = field(default_factory=dict)


def ordered_logs(logs: Mapping[str, float]) -> dict[str, float]:
    return {name: logs[name] for name in sorted(logs)}


def follow_fit(
    request: Request[v1.FitRequest], verbose: Verbosity, callback: Callable[[FitProgress], object] | None
) -> History:
    fields = request.fields
    # So much work is worth a request id even in an ephemeral session.
    transport = dataclasses.replace(request.remote.transport, wants_ids=True)
    history = History()
    line = StatusLine()

    def take(progress: FitProgress) -> None:
        if progress.committed:
            history.epoch.append(progress.epoch)
            for name, value in progress.logs.items():
                history.history.setdefault(name, []).append(value)
        if is_shown(verbose) and (progress.committed or verbose != 2):
            logs = "".join(f" - {name}: {value:.4f}" for name, value in progress.logs.items())
            line.show(f"Epoch {progress.epoch + 1}/{fields.epochs} - {progress.step}/{progress.steps}{logs}")
            if progress.committed:
                line.end()
        if callback is not None:
            callback(progress)

    def attempt(backoff: Backoff) -> None:
        with transport.responses(fields, v1.FitResponse) as reports:
            for report in reports:
                if report.committed:
                    fields.initial_epoch = report.epoch + 1  # By a retry, the server may have forgotten this epoch.
                    backoff.restart()
                take(FitProgress(report.epoch, report.step, report.steps, ordered_logs(report.logs), report.committed))

    try:
        request.deliver(lambda: transport.retry(transport.identify(fields), attempt))
    finally:
        line.end()
    return history
