"""The peers, each on the same model or op. They compute in float32 unless their names say otherwise."""

import functools
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from op_cases import Case, first_result
from prepared import THREADS, Prepared, one_or_all
from workloads import STEPS_BEFORE_ANSWER, Workload


def choose_jax() -> None:
    os.environ.update(KERAS_BACKEND="jax", JAX_PLATFORMS="cpu", JAX_CPU_ENABLE_ASYNC_DISPATCH="false")


def count_multiply_adds(jaxpr: Any) -> float:  # noqa: ANN401
    """Those of its products and convolutions, by the plain method."""
    from jax.extend.core import jaxprs_in_params

    total = 0.0
    for equation in jaxpr.eqns:
        options, name = equation.params, equation.primitive.name
        if name == "dot_general":
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in options["dimension_numbers"][0][0])
            total += equation.outvars[0].aval.size * depth
        elif name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            depth = kernel.size / kernel.shape[options["dimension_numbers"].rhs_spec[0]]
            total += equation.outvars[0].aval.size * depth / math.prod(options["lhs_dilation"])
        total += options.get("length", 1) * sum(map(count_multiply_adds, jaxprs_in_params(options)))
    return total


def on_jax(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    choose_jax()
    import jax
    import keras

    model = keras.saving.load_model(workload.keras_file(folder))
    arrays = [jax.device_put(x) for x in samples]
    weights = [[v.value for v in group] for group in (model.trainable_variables, model.non_trainable_variables)]
    infer = jax.jit(lambda weights, x: model.stateless_call(*weights, one_or_all(x))[0])
    looked_up = sum(layer.count_params() for layer in model.layers if isinstance(layer, keras.layers.Embedding))

    if not workload.trains:
        facts = {
            "multiply_adds": count_multiply_adds(infer.trace(weights, arrays).jaxpr.jaxpr),
            "bytes": 4 * (model.count_params() - looked_up) + sum(x.nbytes for x in samples),
        }
        ways = {"jit": lambda: infer(weights, arrays).block_until_ready()}
        return Prepared(ways, np.asarray(ways["jit"]()), facts=facts)

    # What `fit` runs for a batch, without its callbacks, and without the copies that `train_on_batch` makes.
    batch = one_or_all(arrays[:-1]), arrays[-1]
    model.optimizer.build(model.trainable_variables)
    model.test_on_batch(*batch)  # Builds the loss and its tracker.
    groups = model.trainable_variables, model.non_trainable_variables, model.optimizer.variables
    state = tuple([v.value for v in group] for group in (*groups, model.metrics_variables))
    step = jax.jit(model.train_step, donate_argnums=0)
    facts = {
        "multiply_adds": count_multiply_adds(step.trace(state, batch).jaxpr.jaxpr),
        "bytes": 2 * sum(x.nbytes for x in jax.tree.leaves(state)),  # Each is read and written.
    }

    def train() -> None:
        nonlocal state
        logs, state = step(state, batch)
        logs["loss"].block_until_ready()

    for _ in range(STEPS_BEFORE_ANSWER):
        train()
    return Prepared({"jit": train}, np.asarray(infer(list(state[:2]), arrays[:-1])), facts=facts)


def on_onnxruntime(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    return onnx_file_on_onnxruntime(workload.onnx_file(folder), samples)


def quantized_on_onnxruntime(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    """With no calibration. Its convolutions are slower that way than in float32, and so are left out."""
    from onnxruntime.quantization import quantize_dynamic

    file = workload.onnx_file(folder).with_suffix(".int8.onnx")
    if not file.exists():
        saturates = "vnni" not in Path("/proc/cpuinfo").read_text()
        quantize_dynamic(workload.onnx_file(folder), file, op_types_to_quantize=["MatMul"], reduce_range=saturates)
    return onnx_file_on_onnxruntime(file, samples)


def onnx_file_on_onnxruntime(file: Path, samples: list[np.ndarray]) -> Prepared:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    feeds = {given.name: x for given, x in zip(session.get_inputs(), samples, strict=True)}
    binding = session.io_binding()
    for name, x in feeds.items():
        binding.bind_cpu_input(name, x)
    binding.bind_output(session.get_outputs()[0].name)
    ways = {"run": lambda: session.run(None, feeds), "bound": lambda: session.run_with_iobinding(binding)}
    return Prepared(ways, session.run(None, feeds)[0])


def on_openvino(workload: Workload, folder: Path, samples: list[np.ndarray], precision: str = "f32") -> Prepared:
    sys.modules["openvino_telemetry"] = None  # Its import then fails, and OpenVINO does without.
    import openvino

    options = {"INFERENCE_PRECISION_HINT": precision, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": THREADS}
    options["ENABLE_HYPER_THREADING"] = True  # Or it may use fewer threads than the others.
    core = openvino.Core()
    if precision == "bf16" and "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        raise RuntimeError("it has no bfloat16 on this CPU")
    request = core.compile_model(workload.onnx_file(folder), "CPU", options).create_infer_request()
    for index, x in enumerate(samples):
        request.set_tensor(f"x{index}", openvino.Tensor(x))
    return Prepared({"infer": lambda: request.infer(share_outputs=True)}, request.infer()[0])


def training_on_tensorflow(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    os.environ.update(KERAS_BACKEND="tensorflow", TF_NUM_INTRAOP_THREADS=str(THREADS))
    os.environ.update(TF_NUM_INTEROP_THREADS=str(THREADS))
    import keras
    import tensorflow as tf

    model = keras.saving.load_model(workload.keras_file(folder))
    *xs, y = map(tf.constant, samples)
    step = tf.function(model.train_step)
    for _ in range(STEPS_BEFORE_ANSWER):
        step((one_or_all(xs), y))
    return Prepared({"graph": lambda: step((one_or_all(xs), y))["loss"].numpy()}, model(one_or_all(xs)).numpy())


def training_on_torch(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    os.environ.update(KERAS_BACKEND="torch", KERAS_TORCH_DEVICE="cpu")
    import torch

    torch.set_num_threads(THREADS)
    sys.modules["tensorflow"] = None  # Keras would import it, and the two do not always share a process.
    import keras

    model = keras.saving.load_model(workload.keras_file(folder))
    *xs, y = map(torch.from_numpy, samples)
    for _ in range(STEPS_BEFORE_ANSWER):
        model.train_step((one_or_all(xs), y))
    return Prepared({"eager": lambda: model.train_step((one_or_all(xs), y))}, model(one_or_all(xs)).detach().numpy())


def op_on_jax(case: Case) -> Prepared:
    choose_jax()
    import jax
    import keras

    arrays = [jax.device_put(x) for x in case.arrays()]
    run = jax.jit(lambda *operands: case.apply(keras, operands))
    try:
        run(*arrays)
    except (TypeError, jax.errors.ConcretizationTypeError):  # The size of its result depends on data.
        run = run.__wrapped__
    return Prepared({"jit": lambda: jax.block_until_ready(run(*arrays))}, first_result(run(*arrays)))


def op_on_numpy(case: Case) -> Prepared:
    os.environ.update(KERAS_BACKEND="numpy", JAX_PLATFORMS="cpu")
    import keras

    arrays = case.arrays()

    def run() -> list[np.ndarray]:
        """NumPy puts off the work of a view, which the others have done when they return."""
        results = case.apply(keras, arrays)
        return [np.asarray(x, order="C") for x in (results if isinstance(results, list | tuple) else [results])]

    return Prepared({"eager": run}, first_result(run()))


PREPARE_MODEL = {
    "jax": on_jax,
    "onnxruntime": on_onnxruntime,
    "onnxruntime_int8": quantized_on_onnxruntime,
    "openvino": on_openvino,
    "openvino_bfloat16": functools.partial(on_openvino, precision="bf16"),
    "tensorflow": training_on_tensorflow,
    "torch": training_on_torch,
}
PREPARE_OP = {"jax": op_on_jax, "numpy": op_on_numpy}
