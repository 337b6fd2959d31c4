"""Times one engine, in this process: runner.py ENGINE FOLDER. Only that engine is imported.

It answers each line of JSON with another. `{"load": NAME, "answer": FILE}` prepares a workload or an op's case, saves
the result, and gives facts about it or an `error`. `{"seconds": S}` gives the milliseconds of so long a run of calls,
for each way that the engine has to make them.
"""

import functools
import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import interfaces
import llama
import numpy as np
import op_cases
import rivals
from prepared import Call, Prepared
from workloads import WORKLOADS

MODELS = {
    "tensord": interfaces.prepare_model,
    **{f"tensord_{name}": functools.partial(interfaces.prepare_in_precision, name) for name in interfaces.PRECISIONS},
    **rivals.PREPARE_MODEL,
}
OPS = {"tensord": interfaces.prepare_op, **rivals.PREPARE_OP}


def prepare(engine: str, name: str, folder: Path) -> Prepared:
    if name == "llama":
        return llama.PREPARE[engine](folder)
    if workload := WORKLOADS.get(name):
        return MODELS[engine](workload, folder, [np.load(file) for file in workload.sample_files(folder)])
    return OPS[engine](op_cases.Case.named(name))


def time_in_turns(calls: list[Call], seconds: float) -> list[list[float]]:
    """The first turn is not timed: it brings back into the caches what another engine has pushed out."""
    times: list[list[float]] = [[] for _ in calls]
    end = time.perf_counter() + seconds
    for turn in itertools.count():
        if turn > 1 and time.perf_counter() > end:
            break
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - start))
    return [taken[1:] for taken in times]


def time_ways(prepared: Prepared, seconds: float) -> dict[str, list[float]]:
    times = {}
    for way, call in prepared.ways.items():
        if way in prepared.empty_calls:
            whole, empty = time_in_turns([call, prepared.empty_calls[way]], seconds)
            times[way] = list(np.subtract(whole, empty))
        else:
            (times[way],) = time_in_turns([call], seconds)
    return times


def main(engine: str, folder: Path) -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Some engines print.
    prepared = Prepared({}, np.zeros(0))
    for request in map(json.loads, sys.stdin):
        reply: dict[str, Any]
        if "seconds" in request:
            reply = time_ways(prepared, request["seconds"])
        else:
            try:
                prepared = prepare(engine, request["load"], folder)
                np.save(request["answer"], prepared.answer)
                reply = prepared.facts
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
