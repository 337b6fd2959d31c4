"""Times workloads in one peer, in this process: peer.py ENGINE FOLDER [--cpu-time].

It reads commands. `load NAME ANSWER.npy` saves the answer and prints "ready"; a number of seconds is answered with the
milliseconds of so long a run of calls. Only the engine that is asked for is imported.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from workloads import STEPS_BEFORE_ANSWER, WORKLOADS, Workload

THREADS = len(os.sched_getaffinity(0))
CLOCK = time.process_time if "--cpu-time" in sys.argv else time.perf_counter
TRIAL_ROUNDS = 3
TRIAL_SECONDS = 0.05

Call = Callable[[], Any]
# The ways to run a workload, of which the fastest counts, and the answer. Inputs are in the engine's own form already.
Prepared = tuple[list[Call], np.ndarray]


def one_or_all(inputs: list[Any]) -> Any:  # noqa: ANN401
    return inputs if len(inputs) > 1 else inputs[0]


def prepare_jax(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    os.environ.update(KERAS_BACKEND="jax", JAX_PLATFORMS="cpu", JAX_CPU_ENABLE_ASYNC_DISPATCH="false")
    import jax
    import keras

    model = keras.saving.load_model(workload.keras_file(folder))
    arrays = [jax.device_put(x) for x in samples]
    weights = [[v.value for v in group] for group in (model.trainable_variables, model.non_trainable_variables)]

    def infer(weights: list[list[jax.Array]], x: list[jax.Array]) -> jax.Array:
        return model.stateless_call(*weights, one_or_all(x))[0]

    if not workload.trains:
        as_arguments = jax.jit(infer)
        as_constants = jax.jit(lambda x: infer(weights, x))
        ways = [
            lambda: as_arguments(weights, arrays).block_until_ready(),
            lambda: as_constants(arrays).block_until_ready(),
        ]
        return ways, np.asarray(ways[0]())

    # What `fit` runs for a batch, without its callbacks, and without the copies that `train_on_batch` makes.
    model.optimizer.build(model.trainable_variables)
    model.test_on_batch(*arrays)  # Builds the loss and its tracker.
    groups = (
        model.trainable_variables,
        model.non_trainable_variables,
        model.optimizer.variables,
        model.metrics_variables,
    )
    state = tuple([v.value for v in group] for group in groups)
    step = jax.jit(model.train_step, donate_argnums=0)

    def train() -> None:
        nonlocal state
        logs, state = step(state, tuple(arrays))
        logs["loss"].block_until_ready()

    for _ in range(STEPS_BEFORE_ANSWER):
        train()
    return [train], np.asarray(infer(list(state[:2]), arrays[:-1]))


def prepare_onnxruntime(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(workload.onnx_file(folder), options, providers=["CPUExecutionProvider"])
    feeds = {given.name: x for given, x in zip(session.get_inputs(), samples, strict=True)}
    binding = session.io_binding()
    for name, x in feeds.items():
        binding.bind_cpu_input(name, x)
    binding.bind_output(session.get_outputs()[0].name)
    return [lambda: session.run(None, feeds), lambda: session.run_with_iobinding(binding)], session.run(None, feeds)[0]


def prepare_tensorflow(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    os.environ.update(
        KERAS_BACKEND="tensorflow",
        TF_NUM_INTRAOP_THREADS=str(THREADS),
        TF_NUM_INTEROP_THREADS="1",
    )
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = keras.saving.load_model(workload.keras_file(folder))
    tensors = [tf.constant(x) for x in samples]
    graph = tf.function(lambda *x: model(one_or_all(list(x)))).get_concrete_function(*tensors)
    frozen = convert_variables_to_constants_v2(graph, lower_control_flow=False)
    return [lambda: graph(*tensors), lambda: frozen(*tensors)], graph(*tensors).numpy()


PREPARE = {"jax": prepare_jax, "onnxruntime": prepare_onnxruntime, "tensorflow": prepare_tensorflow}


def time_calls(call: Call, seconds: float) -> list[float]:
    """The first call is not timed: it brings back into the caches what another engine has pushed out."""
    call()
    times: list[float] = []
    end = CLOCK() + seconds
    while (start := CLOCK()) < end or not times:
        call()
        times.append(1000 * (CLOCK() - start))
    return times


def fastest(ways: list[Call]) -> Call:
    if len(ways) == 1:
        return ways[0]
    rounds = [[statistics.median(time_calls(way, TRIAL_SECONDS)) for way in ways] for _ in range(TRIAL_ROUNDS)]
    return ways[int(np.argmin(np.min(rounds, axis=0)))]


def main(engine: str, folder: Path) -> None:
    call: Call
    for line in sys.stdin:
        match line.rstrip("\n").split(maxsplit=2):
            case ["load", name, answer_file]:
                workload = WORKLOADS[name]
                ways, answer = PREPARE[engine](workload, folder, [np.load(f) for f in workload.sample_files(folder)])
                np.save(answer_file, answer)
                call = fastest(ways)
                print("ready", flush=True)
            case [seconds]:
                print(*time_calls(call, float(seconds)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
