"""Tokens a second for a small Llama, beside llama.cpp and Keras on JAX."""

import argparse
import json
import subprocess
from pathlib import Path

import engines
import llama
from report import print_heading, row, threads_label, verdict

# A label, and the bytes of a weight.
ENGINES = {
    "jax": ("Keras on JAX, float32", 4),
    "tensord_float32": ("Exported, float32", 4),
    "tensord_bfloat16": ("Exported, `--precision bfloat16`", 2),
    "tensord_int8": ("Exported, `--precision int8`", 1),
    "tensord_keras_float32": ("The backend, float32", 4),
    "tensord_keras_bfloat16": ("The backend, the `bfloat16` policy", 2),
    "tensord_keras_int8": ('The backend, `quantize("int8")`', 1),
    "tensord_keras_int4": ('The backend, `quantize("int4")`', 0.5),
}
LEAST_SHARE_OF_STREAMING = 0.8


def rate_of_llama_cpp(file: Path, threads: int) -> float:
    command = ["llama-bench", "-m", str(file), "-p", "0", "-n", str(llama.TOKENS), "-t", str(threads), "-r", "3"]
    (result,) = json.loads(subprocess.check_output([*command, "-o", "json"], stderr=subprocess.DEVNULL))
    return max(result["samples_ts"])


def streamed_bytes_a_second(build: Path, size: float, threads: int) -> float:
    command = [str(build / "tests/bin/tensord_peaks"), str(int(size / threads))]
    readers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(threads)]
    return sum(float(reader.communicate()[0].split()[1]) for reader in readers)


def report(options: argparse.Namespace) -> None:
    if not llama.exported_file(options.folder).exists():
        engines.run_script("llama.py", options.folder)
    for threads in options.threads:
        print_heading(
            threads_label(threads), "Tokens a second", "With the prompt's pass", "Over the peers", "Of streaming"
        )
        with engines.running([], options.folder, threads):
            streamed = streamed_bytes_a_second(options.build, llama.WEIGHTS, threads) / llama.WEIGHTS
            peers = {}
            for kind, size in ("F32", 4), ("Q8_0", 1):
                peers[size] = rate_of_llama_cpp(llama.gguf_file(options.folder, kind), threads)
                print(row(f"llama.cpp, {kind}", f"{peers[size]:.1f}", "", "", f"{peers[size] * size / streamed:.2f}"))
        for name, (label, size) in ENGINES.items():
            with engines.running([name], options.folder, threads) as running:
                running[name].load("llama")
                times = engines.take_turns([running[name]], 2, 0)[name]
            rate, whole = (1000 * llama.TOKENS / time for time in (times["whole"] - times["prompt"], times["whole"]))
            if name == "jax":
                peers[size] = max(peers[size], rate)
            over = verdict(rate / peers[size], 1 if size == 4 else 2) if size in peers and name != "jax" else ""
            share = verdict(rate * size / streamed, LEAST_SHARE_OF_STREAMING if size == 1 else 0)
            print(row(label, f"{rate:.1f}", f"{whole:.1f}", over, share), flush=True)
