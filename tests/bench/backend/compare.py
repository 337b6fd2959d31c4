"""Holds the Keras backend to its targets, beside Keras on JAX. Each measurement has a process of its own."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path


def measure(backend: str, what: str) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), what]
    environment = {**os.environ, "KERAS_BACKEND": backend, "KERAS_ALLOW_UNOFFICIAL_BACKEND": "1"}
    times: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
    return times


def main() -> None:
    ours, jax = measure("tensord", "warm") | measure("tensord", "tracing"), measure("jax", "warm")
    starts = [[measure(backend, "first_step")["first_step"] for backend in ("tensord", "jax")] for _ in range(3)]
    ours["first_step"], jax["first_step"] = map(statistics.median, zip(*starts, strict=True))

    print("| Milliseconds | tensord | JAX | Target | Met |\n|---|--:|--:|---|---|")
    for label, name, most, target in [
        ("A warm step of `fit`", "fit", 1.1 * ours["direct_fit"] + 0.3, "10% and 0.3 over {direct_fit:.2f}"),
        (
            "A warm step of `predict`",
            "predict",
            1.1 * ours["direct_predict"] + 0.3,
            "The same over {direct_predict:.2f}",
        ),
        ("From import to the end of the first step", "first_step", jax["first_step"] / 2, "Half of JAX's"),
        ("An eager forward pass", "eager", 1.5 * jax["eager"], "1.5 times JAX's"),
        ("A first step of ten times the layers", "trace_many", 12 * ours["trace_few"], "12 times {trace_few:.0f}"),
    ]:
        theirs = f"{jax[name]:.4g}" if name in jax else ""
        met = "yes" if ours[name] <= most else "no"
        print(f"| {label} | {ours[name]:.4g} | {theirs} | {target.format(**ours)} | {met} |")


if __name__ == "__main__":
    main()
