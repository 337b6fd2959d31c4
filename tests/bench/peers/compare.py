"""Gives tensord and its peers the same models, checks that they agree, and times them in turns."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path

import engines
import loading
import numpy as np
import report
from workloads import WORKLOADS, Workload

TURN_SECONDS = 0.05
ROUNDS = 15
QUICK_ROUNDS = 5
TOLERANCE = 2e-3  # Of the answer's largest element.


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench peers", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default all: {' '.join(WORKLOADS)}")
    parser.add_argument("--threads", type=int, action="append", help="by default 1 and then 2")
    parser.add_argument("--peer", choices=report.PEERS, action="append", help="by default all")
    parser.add_argument("--quick", action="store_true", help="a third of the rounds, and by default 1 thread")
    parser.add_argument("--cpu-time", action="store_true", help="for 1 thread on a busy machine")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload named {min(unknown)}; pick from {' '.join(WORKLOADS)}")
    options.workloads = [WORKLOADS[name] for name in options.workloads or WORKLOADS]
    options.threads = options.threads or ([1] if options.quick else [1, 2])
    if not 1 <= min(options.threads) <= max(options.threads) <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}, the number of cores")
    return options


def write_missing_files(workloads: list[Workload], folder: Path) -> None:
    missing = [workload.name for workload in workloads if not workload.keras_file(folder).exists()]
    if not missing:
        return
    print(f"==> writing {' '.join(missing)} in {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, str(engines.HERE / "models.py"), str(folder), *missing]
    done = subprocess.run(command, env=os.environ | {"KERAS_BACKEND": "tensorflow"}, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)


def check_agreement(workload: Workload, peer: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    error = np.max(np.abs(ours - theirs.ravel())) / np.max(np.abs(theirs))
    if not error <= TOLERANCE:
        sys.exit(f"{workload.name}: tensord and {peer} differ by {error:.2g} of the largest element")


def take_turns(processes: list[engines.Process], rounds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {process.name: [] for process in processes}
    for _ in range(rounds):
        for process in processes:
            times[process.name] += process.time_calls(TURN_SECONDS)
    return {name: statistics.median(values) for name, values in times.items()}


def measure(options: argparse.Namespace, threads: int) -> Iterator[report.Result]:
    with ExitStack() as stack:
        answer = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "answer.npy"
        clock = ["--cpu-time"] if options.cpu_time else []
        flags = [f"--threads={threads}", f"--answer={answer}", *clock]
        peers = {
            name: stack.enter_context(closing(engines.start_peer(name, options.folder, clock))) for name in report.PEERS
        }
        for workload in options.workloads:
            rivals = [peers[name] for name in (["jax"] if workload.trains else options.peer or peers)]
            with closing(engines.start_tensord(options.build, workload, options.folder, flags)) as tensord:
                tensord.ask()
                ours = np.load(answer)
                for peer in rivals:
                    peer.ask(f"load {workload.name} {answer}")
                    check_agreement(workload, peer.name, ours, np.load(answer))
                times = take_turns([tensord, *rivals], QUICK_ROUNDS if options.quick else ROUNDS)
            yield report.Result(workload, threads, times)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), os.uname().machine)
    packages = ", ".join(f"{name} {version(name)}" for name in ("keras", "jax", "onnxruntime", "tensorflow_cpu"))
    return f"Median milliseconds on {processor}, with {packages}."


def main() -> None:
    options = parse_options()
    write_missing_files(options.workloads, options.folder)
    cores = sorted(os.sched_getaffinity(0))
    results: list[report.Result] = []
    print(describe_machine(), report.header(), sep="\n\n", flush=True)
    for threads in options.threads:
        os.sched_setaffinity(0, cores[-threads:])  # The engines inherit it.
        for result in measure(options, threads):
            results.append(result)
            print(report.result_row(result), flush=True)
        inference = [result for result in results if result.threads == threads and not result.workload.trains]
        if len(inference) > 1:
            print(report.mean_row(inference), flush=True)
    if options.chart:
        report.write_chart(results, options.chart)
    if WORKLOADS["resnet50"] in options.workloads and not options.quick:
        print()
        for store in ("sqlite", "memory"):
            print(loading.report(options.build / "bin", WORKLOADS["resnet50"], options.folder, store))


if __name__ == "__main__":
    main()
