"""The table, in Markdown, and the chart."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path

from workloads import Workload

PEERS = {"jax": "XLA (JAX)", "onnxruntime": "ONNX Runtime", "tensorflow": "TensorFlow"}
LEAST_MEAN = 1.25
LEAST_INFERENCE = 0.95
LEAST_TRAINING = 1.0


@dataclass(frozen=True)
class Result:
    workload: Workload
    threads: int
    milliseconds: dict[str, float]  # By engine.

    @property
    def speedup(self) -> float:
        """Over the fastest peer."""
        return min(time for engine, time in self.milliseconds.items() if engine in PEERS) / self.milliseconds["tensord"]


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def verdict(speedup: float, least: float) -> str:
    return f"{speedup:.2f}" if speedup >= least else f"{speedup:.2f}, missed"


def header() -> str:
    return row("Workload", "Threads", "tensord", *PEERS.values(), "Speed-up") + "\n|---" + "|--:" * 6 + "|"


def result_row(result: Result) -> str:
    times = [
        f"{result.milliseconds[e]:#.3g}".rstrip(".") if e in result.milliseconds else "" for e in ("tensord", *PEERS)
    ]
    least = LEAST_TRAINING if result.workload.trains else LEAST_INFERENCE
    return row(f"`{result.workload.name}`", result.threads, *times, verdict(result.speedup, least))


def mean_row(inference: list[Result]) -> str:
    mean = statistics.geometric_mean(result.speedup for result in inference)
    return row("Geometric mean of inference", inference[0].threads, "", "", "", "", verdict(mean, LEAST_MEAN))


def write_chart(results: list[Result], file: Path) -> None:
    """A bar for each result, from a speed-up of 1, on a logarithmic axis."""
    left, width, top, bar, gap = 130, 520, 56, 14, 10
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
        label = "1 thread" if threads == 1 else f"{threads} threads"
        parts += [box(left + 100 * i, 30, bar, threads), text(left + 100 * i + 20, 40, label)]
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
