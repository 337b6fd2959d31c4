"""tensord as its callers meet it: from Python, through each interface of a private server."""

import functools
import os
from pathlib import Path

import grpc
import inference_pb2
import numpy as np
from op_cases import Case, first_result
from prepared import THREADS, Call, Prepared, one_or_all
from workloads import STEPS_BEFORE_ANSWER, Workload

import tensord

DATATYPES = {"float32": "FP32", "int32": "INT32"}
PRECISIONS = "float32", "bfloat16", "int8"


def choose_backend() -> None:
    os.environ.update(KERAS_BACKEND="tensord", KERAS_ALLOW_UNOFFICIAL_BACKEND="1", TENSORD_THREADS=str(THREADS))


@functools.cache
def server() -> tensord.Client:
    choose_backend()
    return tensord.start_server()


def empty_session() -> tensord.Session:
    session = server().session()
    session.clear_session()
    return session


def model_infer(model: str, inputs: dict[str, np.ndarray]) -> Call:
    request = inference_pb2.ModelInferRequest(model_name=model)
    for name, x in inputs.items():
        request.inputs.add(name=name, datatype=DATATYPES[x.dtype.name], shape=x.shape)
        request.raw_input_contents.append(x.tobytes())
    send = grpc.insecure_channel(server().address).unary_unary("/inference.GRPCInferenceService/ModelInfer")
    return functools.partial(send, request.SerializeToString())


def empty_call(session: tensord.Session, feeds: dict[str, np.ndarray], answer: np.ndarray | np.float32) -> Call:
    """Leaves in the session a placeholder for each feed, the variable `stored`, and the function `nothing`."""
    placeholders = [session.placeholder(x.shape, x.dtype.name, name=name) for name, x in feeds.items()]
    session.variable(answer, name="stored")
    return functools.partial(session.function(placeholders, "stored", name="nothing").call, list(feeds.values()))


def prepare_in_precision(precision: str, workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    session = empty_session()
    model = session.load_model(workload.keras_file(folder), precision=precision)
    call = functools.partial(model.predict, one_or_all(samples))
    nothing = empty_call(session, {f"x{i}": x for i, x in enumerate(samples)}, call())
    return Prepared({"Call": call}, call(), {"Call": nothing})


def prepare_model(workload: Workload, folder: Path, samples: list[np.ndarray]) -> Prepared:
    session = empty_session()
    import keras

    model = session.load_model(workload.keras_file(folder), name="m")
    on_backend = keras.saving.load_model(workload.keras_file(folder))
    on_backend.jit_compile = True  # As on JAX. The file has the choice of TensorFlow, which wrote it.
    xs = samples[: len(on_backend.inputs)]
    for _ in range(STEPS_BEFORE_ANSWER if workload.trains else 0):
        model.train_on_batch(one_or_all(xs), samples[-1])
    answer = model.predict(one_or_all(xs))

    feeds = {f"x{i}": x for i, x in enumerate(samples)}
    nothing = empty_call(session, feeds, np.float32(0) if workload.trains else answer)
    if workload.trains:
        ways = {
            "TrainOnBatch": lambda: model.train_on_batch(one_or_all(xs), samples[-1]),
            "Keras": lambda: on_backend.train_on_batch(one_or_all(xs), samples[-1]),
        }
        return Prepared(ways, answer, dict.fromkeys(ways, nothing))

    text = f"m([{', '.join(feeds)}])"
    names = [x.name for x in on_backend.inputs]
    ways = {
        "Eval": lambda: session.eval(text, feeds),
        "Call": lambda: model.predict(one_or_all(xs)),
        "ModelInfer": model_infer("m", dict(zip(names, xs, strict=True))),
        "Keras": lambda: on_backend.predict_on_batch(one_or_all(xs)),
    }
    empty_calls = {
        "Eval": lambda: session.eval("stored", feeds),
        "Call": nothing,
        "ModelInfer": model_infer("nothing", feeds),
        "Keras": nothing,
    }
    return Prepared(ways, answer, empty_calls)


def prepare_op(case: Case) -> Prepared:
    """Operands and results stay on the server, as they stay in a peer's memory."""
    session = empty_session()
    holder = session.holder()
    arrays = case.arrays()
    inputs = [session.placeholder(x.shape, "string" if x.dtype == object else x.dtype.name) for x in arrays]
    with session.as_default():
        results = case.apply(tensord.ops, inputs)
    outputs = list(results) if isinstance(results, tensord.TensorList) else [results]
    held = holder.eval(list(map(session.variable, arrays))) if arrays else []
    function = session.function(inputs, outputs)
    nothing = session.function(inputs, [session.variable(0.0)] * len(outputs))
    ways = {"Call": lambda: holder.call(function, *held)}
    return Prepared(ways, first_result(ways["Call"]()), {"Call": lambda: holder.call(nothing, *held)})
