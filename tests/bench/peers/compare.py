"""Gives tensord and its peers the same models, checks that they agree with Keras, and times them in turns."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import engines
import loading
import numpy as np
import report
from workloads import WORKLOADS, Workload

TURN_SECONDS = 0.05
TOLERANCE = 2e-3  # Of the answer's largest element.
PACKAGES = "keras", "jax", "onnxruntime", "openvino", "tensorflow_cpu", "torch"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench peers", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {' '.join(WORKLOADS)}; by default those not held out")
    parser.add_argument("--all", action="store_true", help="with the workloads that are held out, and with loading")
    parser.add_argument("--threads", type=int, action="append", help="by default 1 and then 2")
    parser.add_argument("--peer", choices=report.PEERS, action="append", help="by default all")
    parser.add_argument("--rounds", type=int, default=7, help="how many turns each engine takes (7)")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload named {min(unknown)}; pick from {' '.join(WORKLOADS)}")
    usual = [workload for workload in WORKLOADS.values() if options.all or not workload.held_out]
    options.workloads = [WORKLOADS[name] for name in options.workloads] or usual
    options.threads = options.threads or [1, 2]
    if not 1 <= min(options.threads) <= max(options.threads) <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}, the number of cores")
    return options


def write_missing_files(workloads: list[Workload], folder: Path) -> None:
    if missing := [workload.name for workload in workloads if not workload.keras_file(folder).exists()]:
        engines.run_script("model_files.py", folder, *missing, KERAS_BACKEND="tensorflow")


def floor_of(facts: dict[str, float], build: Path, threads: int) -> float | None:
    """The milliseconds of its multiply-adds or of reading its bytes once, whichever take longer at the cores' peak."""
    if not facts:
        return None
    peaks = subprocess.check_output([build / "tests/bin/tensord_peaks", str(int(facts["bytes"] / threads))])
    arithmetic, memory = map(float, peaks.split())
    return 1000 * max(facts["multiply_adds"] / arithmetic, facts["bytes"] / memory) / threads


def measure(
    workload: Workload, running: dict[str, engines.Engine], threads: int, options: argparse.Namespace
) -> report.Result:
    peers = report.TRAINING_PEERS if workload.trains else report.INFERENCE_PEERS
    rivals = [engine for name, engine in running.items() if name == "tensord" or name in peers]
    expected = np.load(workload.expected_file(options.folder))
    facts: dict[str, float] = {}
    for engine in rivals.copy():
        try:
            answer, known = engine.load(workload.name)
        except engines.CannotRunError as error:
            if engine.name == "tensord":
                raise
            print(f"==> left out {str(error).splitlines()[0]}", file=sys.stderr)
            rivals.remove(engine)
            continue
        facts |= known
        error = np.max(np.abs(answer.ravel() - expected.ravel())) / np.max(np.abs(expected))
        if not error <= TOLERANCE:
            sys.exit(f"{workload.name}: {engine.name} differs from Keras by {error:.2g} of the largest element")
    times = engines.take_turns(rivals, options.rounds, TURN_SECONDS)
    ours = times.pop("tensord")
    theirs = {name: min(ways.values()) for name, ways in times.items()}
    return report.Result(workload, threads, ours, theirs, floor_of(facts, options.build, threads))


def main() -> None:
    options = parse_options()
    write_missing_files(options.workloads, options.folder)
    print(engines.describe_machine(PACKAGES))
    results: list[report.Result] = []
    for threads in options.threads:
        with engines.running(["tensord", *(options.peer or report.PEERS)], options.folder, threads) as running:
            for trains in sorted({workload.trains for workload in options.workloads}):
                table = report.Table(trains, threads)
                for workload in (each for each in options.workloads if each.trains == trains):
                    table.add(measure(workload, running, threads, options))
                table.finish()
                results += table.results
    if options.chart:
        report.write_chart(results, options.chart)
    if options.all:
        print()
        for store in ("sqlite", "memory"):
            print(loading.report(options.build / "bin", WORKLOADS["resnet50"], options.folder, store))


if __name__ == "__main__":
    main()
