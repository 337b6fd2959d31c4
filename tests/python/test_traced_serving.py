"""Traced models in the Open Inference Protocol."""

import numpy as np
import pytest
from support import inference_messages, serve
from traced import traced_line

import tensord
from tensord import Signature, ops


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    return inference_messages(tmp_path_factory.mktemp("inference"))


def infer(messages, s, model, name="x"):
    x = np.ones((1, 2), "float32")
    inputs = [{"name": name, "datatype": "FP32", "shape": x.shape}]
    request = messages["ModelInferRequest"](model_name=model, inputs=inputs, raw_input_contents=[x.tobytes()])
    response = s._remote.transport.call(request, messages["ModelInferResponse"])
    return tuple(np.frombuffer(response.raw_output_contents[0], "float32"))


def sampling(s):
    x, seed = s.placeholder((None, 2)), s.variable(np.array([1, 0], "uint32"))
    f = s.function(x, x + ops.random.normal(ops.shape(x), seed=seed), {seed: seed + 1})
    return s.traced_model({"predict": Signature(f, ["x"])}, name="vae")


def summing(s):
    x, total = s.placeholder((None, 2)), s.variable(1.0)
    f = s.function(x, total + ops.sum(x), {total: total + ops.sum(x)})
    return s.traced_model({"predict": Signature(f, ["x"])}, name="rnn")


def test_the_folder_serves_them(messages, s, tmp_path):
    (tmp_path / "line/3").mkdir(parents=True)
    traced_line(s).save(tmp_path / "line/3/model.tensord")
    sampling(s).save(tmp_path / "vae.tensord")
    summing(s).save(tmp_path / "rnn.tensord")
    with serve(f"--model-dir={tmp_path}") as server, tensord.Client(server.grpc) as client:
        served = client.session("default")
        request = messages["ModelMetadataRequest"](name="line")
        found = served._remote.transport.call(request, messages["ModelMetadataResponse"])
        assert (found.versions, found.inputs[0].shape, found.outputs[0].name) == (["3"], [-1, 2], "y")
        assert infer(messages, served, "line", "x/in:0") == (3.5,)
        assert infer(messages, served, "vae") != infer(messages, served, "vae")
        assert infer(messages, served, "rnn") == infer(messages, served, "rnn") == (3,)


def test_a_session_serves_all_but_a_stateful_one(messages, s):
    sampling(s)
    summing(s)
    assert infer(messages, s, "vae") != infer(messages, s, "vae")
    with pytest.raises(tensord.FailedPreconditionError, match="updates variables"):
        infer(messages, s, "rnn")
