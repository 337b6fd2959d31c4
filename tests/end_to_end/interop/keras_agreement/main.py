"""Sends seeded random expressions to a tensord server and to Keras, and checks that they agree. keras.sh runs it."""

import argparse
import sys
import time
import warnings
from collections import Counter
from random import Random

import grpc
import keras
import numpy as np
from cases import Case, random_case
from reference import Reference, find_reference
from vocabulary import OPS

from tensord.v1.tensor_pb2 import Tensor
from tensord.v1.tensor_service_pb2 import EvalRequest, EvalResponse

DEADLINE_SECONDS = 60


def evaluate(channel: grpc.Channel, case: Case) -> list[np.ndarray]:
    feeds = {name: Tensor(dtype=str(x.dtype), shape=x.shape, data=x.tobytes()) for name, x in case.inputs.items()}
    call = channel.unary_unary("/tensord.v1.TensorService/Eval", EvalRequest.SerializeToString, EvalResponse.FromString)
    response = call(EvalRequest(outputs=case.outputs(), feeds=feeds, raw=True), timeout=DEADLINE_SECONDS)
    return [np.frombuffer(value.data, value.dtype).reshape(value.shape) for value in response.values]


def describe(x: np.ndarray) -> str:
    return f"{x.dtype} {x.shape} {np.array2string(x.ravel(), separator=', ', floatmode='unique', threshold=200)}"


def report(number: int, case: Case, reference: Reference, answer: list[str]) -> None:
    print(f"Case {number} disagrees, at a tolerance of {reference.tolerance}:", *case.outputs(), sep="\n  ")
    for name, value in case.inputs.items():
        print(f"  {name} = {describe(value)}")
    print("  Keras:", *map(describe, reference.results), sep="\n    ")
    print("  tensord:", *answer, sep="\n    ", flush=True)


def well_conditioned_case(seed: int, number: int) -> tuple[Case, Reference, int]:
    """Also says how many were set aside before it. It depends on no other case, so that it can be run alone."""
    random = Random(f"{seed} {number}")
    set_aside = 0
    while True:
        case = random_case(random)
        if reference := find_reference(case, np.random.default_rng(random.getrandbits(64))):
            return case, reference, set_aside
        set_aside += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="HOST:PORT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=2000, help="how many expressions to compare")
    parser.add_argument("--first", type=int, default=0, help="the number of the first, to repeat one that failed")
    flags = parser.parse_args()
    warnings.filterwarnings("ignore", "You are using a softmax over axis")

    started = time.monotonic()
    tally: Counter[str] = Counter()
    ops_used: set[str] = set()
    worst = 0.0
    with grpc.insecure_channel(flags.server, options=[("grpc.enable_http_proxy", 0)]) as channel:
        for number in range(flags.first, flags.first + flags.count):
            case, reference, set_aside = well_conditioned_case(flags.seed, number)
            tally.update(set_aside=set_aside, gradients=bool(case.differentiated), exact=reference.tolerance == 0)
            ops_used.update(step.op.name for step in case.steps)
            try:
                results = evaluate(channel, case)
            except grpc.RpcError as failure:
                report(number, case, reference, [f"{failure.code().name}: {failure.details()}"])
                continue
            if (error := reference.error(results)) > 1:
                report(number, case, reference, [describe(x) for x in results])
                continue
            tally["agreed"] += 1
            worst = max(worst, error)

    print(
        f"{tally['agreed']} of {flags.count} expressions agree with Keras {keras.__version__} (seed {flags.seed}, "
        f"{time.monotonic() - started:.0f} s). They use {len(ops_used)} of {len(OPS)} forms; {tally['gradients']} have "
        f"gradients and {tally['exact']} had to be exact. The largest error was {worst:.0%} of its tolerance. "
        f"{tally['set_aside']} more were set aside as ill-conditioned or out of range."
    )
    return 0 if tally["agreed"] == flags.count else 1


if __name__ == "__main__":
    sys.exit(main())
