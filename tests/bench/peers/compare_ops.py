"""Times every op of the registry beside XLA and NumPy, and checks that they agree."""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import engines
import numpy as np
from op_arguments import NOT_TIMED
from op_cases import SIDES, Case, cases_of
from report import milliseconds, row, verdict

import tensord

PEERS = {"jax": "XLA", "numpy": "NumPy"}
ROUNDS = 2
TURN_SECONDS = 0.015
TOLERANCE = 2e-3  # Of the answer's largest element.
LEAST_MEAN = 1.2
LEAST = 0.7
MOST_COUNTED = 4.0
# The difference between a call and an empty one is no more exact than this, so less counts as this much.
RESOLUTION_MILLISECONDS = 0.002
# Their results are random or undefined, or have signs or an order that is free, or are no tensor in Keras.
UNCOMPARED = "random.", "empty", "eig", "qr", "svd", "argpartition", "image.elastic_transform", "shape"


@dataclass(frozen=True)
class Result:
    case: Case
    ours: float
    theirs: dict[str, float]

    @property
    def speedup(self) -> float:
        return min(self.theirs.values()) / max(self.ours, RESOLUTION_MILLISECONDS)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench ops", description=__doc__)
    parser.add_argument("ops", nargs="*", help="by default all")
    parser.add_argument("--threads", type=int, action="append", help="by default 1 and then 2")
    parser.add_argument("--size", choices=SIDES, action="append", help="by default both")
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def agrees(ours: np.ndarray, theirs: np.ndarray) -> bool:
    ours, theirs = ours.astype(float).ravel(), theirs.astype(float).ravel()
    margin = TOLERANCE * np.max(np.abs(theirs), initial=0, where=np.isfinite(theirs))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=margin, equal_nan=True)


def measure(case: Case, running: dict[str, engines.Engine]) -> Result:
    """A peer is left out if Keras has no such op on it."""
    ours, _ = running["tensord"].load(case.name)
    answers = {}
    for name in PEERS:
        try:
            answers[name], _ = running[name].load(case.name)
        except engines.CannotRunError:
            continue
    if answers and not case.op.startswith(UNCOMPARED) and not any(agrees(ours, each) for each in answers.values()):
        print(f"==> {case.name}: tensord agrees with no peer", file=sys.stderr)
    times = engines.take_turns([running[name] for name in ("tensord", *answers)], ROUNDS, TURN_SECONDS)
    fastest = {name: min(ways.values()) for name, ways in times.items()}
    return Result(case, fastest.pop("tensord"), fastest)


def print_table(ops: list[str], size: str, threads: int, running: dict[str, engines.Engine]) -> None:
    print(f"\n{row(f'Op, {size}, threads: {threads}', 'tensord', *PEERS.values(), 'Speed-up')}\n|---{'|--:' * 4}|")
    speedups = []
    for case in (case for op in ops for case in cases_of(op, size)):
        result = measure(case, running)
        speedups += [result.speedup] if result.theirs else []
        times = map(milliseconds, (result.ours, *map(result.theirs.get, PEERS)))
        label = f"`{case.op}` {case.variant}".rstrip()
        print(row(label, *times, verdict(result.speedup, LEAST) if result.theirs else ""), flush=True)
    if speedups:
        mean = statistics.geometric_mean(min(speedup, MOST_COUNTED) for speedup in speedups)
        label = f"Geometric mean of {len(speedups)}, of which {sum(speedup < LEAST for speedup in speedups)} missed"
        print(row(label, "", "", "", verdict(mean, LEAST_MEAN)))


def main() -> None:
    options = parse_options()
    with tensord.start_server() as client:
        ops = options.ops or [op.name for op in client.list_ops() if op.name not in NOT_TIMED]
    print(engines.describe_machine(("keras", "jax", "numpy")))
    for threads in options.threads or [1, 2]:
        with engines.running(["tensord", *PEERS], options.folder, threads) as running:
            for size in options.size or SIDES:
                print_table(ops, size, threads, running)


if __name__ == "__main__":
    main()
