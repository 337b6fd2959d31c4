"""The wide set's transformers and larger CNNs in each precision, beside the peers in float32 and in theirs."""

import argparse
import statistics
import sys

import compare
import engines
import numpy as np
from report import INFERENCE_PEERS, milliseconds, print_heading, row, threads_label, verdict
from workloads import WORKLOADS, Workload

NAMES = "vit encoder text_16 text_1024 decoder mixer resnet50 densenet121 unet inception_v3 xception"
OURS = {"tensord_float32": "float32", "tensord_bfloat16": "bfloat16", "tensord_int8": "int8"}
NARROW_PEERS = {"openvino_bfloat16": "OpenVINO bfloat16", "onnxruntime_int8": "ONNX Runtime int8"}
# The least speed-up for a network, and the least mean.
TARGETS = {"Best over float32": (1.3, 2), "bfloat16 over OpenVINO's": (1, 1), "int8 over ONNX Runtime's": (1.25, 1.25)}


def measure(
    workload: Workload, running: dict[str, engines.Engine], options: argparse.Namespace
) -> tuple[dict[str, float], dict[str, float]]:
    """By engine: milliseconds, and the largest error over the largest element of Keras's answer."""
    expected = np.load(workload.expected_file(options.folder)).ravel()
    errors = {}
    for name, engine in running.items():
        try:
            errors[name] = np.max(np.abs(engine.load(workload.name)[0].ravel() - expected)) / np.max(np.abs(expected))
        except engines.CannotRunError as error:
            if name in OURS:
                raise
            print(f"==> left out {str(error).splitlines()[0]}", file=sys.stderr)
    times = engines.take_turns([running[name] for name in errors], options.rounds, compare.TURN_SECONDS)
    return {name: min(ways.values()) for name, ways in times.items()}, errors


def speedups_of(times: dict[str, float]) -> list[float | None]:
    def over(ours: str, theirs: str) -> float | None:
        return times[theirs] / times[ours] if theirs in times else None

    fastest_peer = min(times[name] for name in INFERENCE_PEERS if name in times)
    return [
        fastest_peer / min(times["tensord_bfloat16"], times["tensord_int8"]),
        over("tensord_bfloat16", "openvino_bfloat16"),
        over("tensord_int8", "onnxruntime_int8"),
    ]


def report(options: argparse.Namespace) -> None:
    workloads = [WORKLOADS[name] for name in NAMES.split()]
    compare.write_missing_files(workloads, options.folder)
    narrow = [*list(OURS)[1:], *NARROW_PEERS]
    for threads in options.threads:
        print_heading(threads_label(threads), "Fastest peer", *OURS.values(), *NARROW_PEERS.values(), *TARGETS)
        all_speedups = []
        with engines.running([*OURS, *INFERENCE_PEERS, *NARROW_PEERS], options.folder, threads) as running:
            for workload in workloads:
                times, errors = measure(workload, running, options)
                all_speedups.append(speedups_of(times))
                cells = [
                    milliseconds(min(times[name] for name in INFERENCE_PEERS if name in times)),
                    milliseconds(times["tensord_float32"]),
                    *(f"{milliseconds(times[name])} ({errors[name]:.2%})" if name in times else "" for name in narrow),
                    *(
                        verdict(x, least) if x else ""
                        for x, (least, _) in zip(all_speedups[-1], TARGETS.values(), strict=True)
                    ),
                ]
                print(row(f"`{workload.name}`", *cells), flush=True)
        columns = ([x for x in column if x] for column in zip(*all_speedups, strict=True))
        means = (
            verdict(statistics.geometric_mean(xs), least) if xs else ""
            for xs, (_, least) in zip(columns, TARGETS.values(), strict=True)
        )
        print(row("Geometric mean", *[""] * (len(narrow) + 2), *means))
