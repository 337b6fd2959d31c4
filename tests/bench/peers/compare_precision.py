"""Measures speed beside error in bfloat16 and int8, attention over many tokens, and generation."""

import argparse
import os
from pathlib import Path

import accuracy
import compare
import engines
import generation
import long_attention
import narrow_networks

PARTS = {
    "networks": narrow_networks.report,
    "attention": long_attention.report,
    "generation": generation.report,
    "accuracy": accuracy.report,
}
EXTENSIONS = "avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench precision", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {' '.join(PARTS)}; by default all")
    parser.add_argument("--threads", type=int, action="append", help="by default 1 and then 2")
    parser.add_argument("--rounds", type=int, default=5, help="how many turns each engine takes (5)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {min(unknown)}; pick from {' '.join(PARTS)}")
    options.threads = options.threads or [1, 2]
    if not 1 <= min(options.threads) <= max(options.threads) <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}, the number of cores")

    flags = Path("/proc/cpuinfo").read_text().split()
    print(engines.describe_machine(compare.PACKAGES))
    print(f"Of {', '.join(EXTENSIONS)}, it has {', '.join(name for name in EXTENSIONS if name in flags) or 'none'}.")
    for part in options.parts or PARTS:
        PARTS[part](options)


if __name__ == "__main__":
    main()
