"""The tables, in Markdown, and the chart."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path

from workloads import Workload

INFERENCE_PEERS = {"jax": "XLA", "onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
TRAINING_PEERS = {"jax": "XLA", "tensorflow": "TensorFlow", "torch": "PyTorch"}
PEERS = INFERENCE_PEERS | TRAINING_PEERS
NEAR_FLOOR = 1.1


@dataclass(frozen=True)
class Result:
    workload: Workload
    threads: int
    ours: dict[str, float]  # Milliseconds, by interface.
    theirs: dict[str, float]  # By peer.
    floor: float | None

    def speedup_of(self, interface: str) -> float:
        """Over the fastest peer."""
        return min(self.theirs.values()) / self.ours[interface]

    @property
    def speedup(self) -> float:
        """That of Call, or of TrainOnBatch."""
        return self.speedup_of("TrainOnBatch" if self.workload.trains else "Call")


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def print_heading(label: str, *columns: str) -> None:
    print(f"\n{row(label, *columns)}\n|---{'|--:' * len(columns)}|")


def threads_label(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def milliseconds(time: float | None) -> str:
    return "" if time is None else f"{time:.0f}" if time >= 100 else f"{time:#.3g}"


def verdict(speedup: float, least: float) -> str:
    """What misses its target is in italics."""
    return f"{speedup:.2f}" if speedup >= least else f"*{speedup:.2f}*"


class Table:
    """Prints its rows as they come. It has the times of the peers, and for each interface the speed-up."""

    def __init__(self, trains: bool, threads: int) -> None:
        self.results: list[Result] = []
        self._peers = TRAINING_PEERS if trains else INFERENCE_PEERS
        self._interfaces = ("TrainOnBatch", "Keras") if trains else ("Call", "Eval", "ModelInfer", "Keras")
        self._least, self._least_mean = (1.0, 1.5) if trains else (0.95, 1.25)
        times = "Floor", *self._peers.values(), "tensord"
        print_heading(threads_label(threads), *times, *self._interfaces)

    def add(self, result: Result) -> None:
        self.results.append(result)
        times = result.floor, *map(result.theirs.get, self._peers), result.ours[self._interfaces[0]]
        speedups = (
            verdict(
                result.speedup_of(name), 0 if result.ours[name] <= NEAR_FLOOR * (result.floor or 0) else self._least
            )
            for name in self._interfaces
        )
        label = f"`{result.workload.name}`{' †' if result.workload.held_out else ''}"
        print(row(label, *map(milliseconds, times), *speedups), flush=True)

    def finish(self) -> None:
        held_out = [result for result in self.results if result.workload.held_out]
        for label, results in (("Geometric mean", self.results), ("Of those held out (†)", held_out)):
            if len(results) > 1:
                means = (statistics.geometric_mean(r.speedup_of(name) for r in results) for name in self._interfaces)
                print(row(label, *[""] * (len(self._peers) + 2), *(verdict(mean, self._least_mean) for mean in means)))


def write_chart(results: list[Result], file: Path) -> None:
    """A bar for each result, from a speed-up of 1, on a logarithmic axis."""
    left, width, top, bar, gap = 140, 520, 56, 12, 6
    names = list(dict.fromkeys(result.workload.name for result in results))
    thread_counts = sorted({result.threads for result in results})
    powers = [math.log2(result.speedup) for result in results]
    lowest, highest = min(-1, math.floor(min(powers) - 0.2)), max(1, math.ceil(max(powers) + 0.2))
    group = bar * len(thread_counts) + gap
    bottom = top + group * len(names)

    def x_of(power: float) -> float:
        return round(left + width * (power - lowest) / (highest - lowest), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'

    def box(x: float, y: float, length: float, threads: int) -> str:
        color = ("#1f6fb2", "#e08a1e")[thread_counts.index(threads) % 2]
        return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{bar - 2}" fill="{color}"/>'

    parts = [text(left, 20, "Speed-up of tensord over the fastest peer")]
    for i, threads in enumerate(thread_counts):
        parts += [box(left + 100 * i, 30, bar, threads), text(left + 100 * i + 20, 40, threads_label(threads))]
    for power in range(lowest, highest + 1):
        parts.append(f'<path d="M{x_of(power)} {top - 6}V{bottom}" stroke="{"#ddd" if power else "#333"}"/>')
        parts.append(text(x_of(power), bottom + 16, f"{2.0**power:g}x", "middle"))
    parts += [text(left - 10, top + group * (i + 0.5), name, "end") for i, name in enumerate(names)]
    for result, power in zip(results, powers, strict=True):
        y = top + group * names.index(result.workload.name) + bar * thread_counts.index(result.threads)
        parts.append(box(x_of(min(power, 0)), y, abs(x_of(power) - x_of(0)), result.threads))
        parts.append(text(x_of(max(power, 0)) + 4, y + 10, f"{result.speedup:.2f}"))

    size = f'width="{left + width + 30}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    file.write_text("\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]))
