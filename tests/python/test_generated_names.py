"""A name that the server generates hides no op, where one that a user chose does."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from support import ROOT, serve

import tensord

X = np.array([[-1.0, 2.0]], "float32")
# The classes whose names are those of ops, with options under which they give other answers than the ops.
LAYERS = {
    "elu": ("ELU", {"alpha": 0.1}),
    "softmax": ("Softmax", {"axis": 0}),
    "layer_normalization": ("LayerNormalization", {"epsilon": 10.0}),
}


def text(s: tensord.Session, expression: str) -> list[list[float]]:
    return s.eval(expression, {"x": X}).tolist()


@pytest.mark.parametrize("op", LAYERS)
def test_an_unnamed_layer_leaves_the_op_alone(s, op):
    class_name, config = LAYERS[op]
    before = text(s, f"{op}(x)")
    first, second = s.layer(class_name, **config), s.layer(class_name, **config)
    assert text(s, f"{op}(x)") == before
    assert text(s, f"{first.name}(x)") == first(X).numpy().tolist() != before
    assert [first.name, second.name] == [f"{op}_0", f"{op}_1"]
    assert s.sequential([first, second]).get_layer(op).get_config()["name"] == op

    s.reset_uids()
    assert s.layer(class_name).name == f"{op}_2"


def test_no_layer_of_an_op_takes_its_name(s, client):
    op_names = {op.name for op in client.list_ops()}
    options = {"Activation": {"activation": "relu"}, "Dot": {"axes": 1}, "Reshape": {"target_shape": [1]}}
    for class_name in (
        "Add",
        "Subtract",
        "Multiply",
        "Maximum",
        "Minimum",
        "Concatenate",
        "BatchNormalization",
        *options,
    ):
        layer = s.layer(class_name, **options.get(class_name, {}))
        assert layer.get_config()["name"] in op_names
        assert layer.name not in op_names


def test_a_generated_name_in_a_config_hides_nothing(s):
    request = tensord.v1.CreateLayerRequest(class_name="ELU", config=json.dumps({"name": "elu", "alpha": 0.1}))
    layer = s._remote.call(request, tensord.v1.CreateLayerResponse).layer
    assert (layer.expression, layer.name) == ("elu_0", "elu")
    assert text(s, "elu(x)") == text(s, "ops.elu(x)")


def test_a_chosen_name_hides_the_op_also_after_a_restart(tmp_path):
    flags = ["--store=sqlite", f"--data-dir={tmp_path}"]
    with serve(*flags) as server, tensord.connect(server.grpc) as s:
        s.layer("ELU", name="elu", alpha=0.5)
        s.name_object(s.layer("Softmax", axis=0), "softmax")
        s.layer("LayerNormalization", name="layer_normalization", epsilon=6.75)(X)
    with serve(*flags) as server, tensord.connect(server.grpc) as s:
        np.testing.assert_allclose(text(s, "elu(x)"), [[0.5 * np.expm1(-1), 2]], rtol=1e-6)
        assert text(s, "softmax(x)") == [[1, 1]]
        np.testing.assert_allclose(text(s, "layer_normalization(x)"), [[-0.5, 0.5]], rtol=1e-6)


@pytest.fixture
def earlier(tmp_path):
    """The session of tests/data/earlier_models."""
    shutil.copy(ROOT / "tests/data/earlier_models/tensord.sqlite", tmp_path)
    with serve("--store=sqlite", f"--data-dir={tmp_path}") as server, tensord.connect(server.grpc) as s:
        yield s


def test_a_name_that_an_earlier_release_generated_hides_no_op(earlier):
    assert text(earlier, "elu(x)") == text(earlier, "ops.elu(x)")
    expected = [[0.1 * np.expm1(-1), 2]]
    np.testing.assert_allclose(earlier["elu"](X).numpy(), expected, rtol=1e-6)
    earlier.name_object(earlier["elu"], "gentle")
    np.testing.assert_allclose(text(earlier, "gentle(x)"), expected, rtol=1e-6)
    assert text(earlier, "tanh(x)") == [[0, 2]], "this name was chosen, for a ReLU"


def test_a_keras_2_model_of_an_earlier_release_is_saved_with_a_sole_input(earlier, tmp_path):
    earlier["keras_2"].save(tmp_path / "saved.keras")
    with zipfile.ZipFile(tmp_path / "saved.keras") as archive:
        config = json.loads(archive.read("config.json"))["config"]
    assert [type(config[side][0]) for side in ("input_layers", "output_layers")] == [str, str]
