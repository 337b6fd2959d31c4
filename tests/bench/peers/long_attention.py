"""8 heads at 8,192 tokens, each case on a server of its own."""

import argparse
import os
import statistics
import time

from report import milliseconds, print_heading, row, threads_label

import tensord

SHAPE = 1, 8192, 8, 64
SCORES = "einsum('bthd,bshd->bhts', q, k) / 8"
CASES = {
    "`dot_product_attention`": "dot_product_attention(q, k, v)",
    "Causal": "dot_product_attention(q, k, v, is_causal=True)",
    "Causal, spelled out": f"einsum('bhts,bshd->bthd', softmax(where(i <= i[:, None], {SCORES}, -1e9)), v)",
}


def median_milliseconds(text: str, memory_limit: str, threads: int) -> float:
    """The limit holds the operands too. A call that does not fit it fails."""
    os.environ.update(TENSORD_MEMORY_LIMIT=memory_limit, TENSORD_THREADS=str(threads))
    with tensord.start_server() as client:
        session = client.session()
        for name in "qkv":
            session.variable(f"random.normal({SHAPE})", name=name)
        session.variable(f"arange({SHAPE[1]})", name="i")
        times = []
        for _ in range(3):
            start = time.perf_counter()
            session.eval(text)
            times.append(1000 * (time.perf_counter() - start))
    del os.environ["TENSORD_MEMORY_LIMIT"], os.environ["TENSORD_THREADS"]
    return statistics.median(times)


def report(options: argparse.Namespace) -> None:
    for threads in options.threads:
        print_heading(threads_label(threads), "Forward, within 256 MiB", "With the gradient, within 512 MiB")
        for name, text in CASES.items():
            gradient = f"sum(stack(gradients(sum(square({text})), [q, k, v])))"
            times = (
                median_milliseconds(f"sum({text})", "256MiB", threads),
                median_milliseconds(gradient, "512MiB", threads),
            )
            print(row(name, *map(milliseconds, times)), flush=True)
