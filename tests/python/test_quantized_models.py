"""Files from Keras's `quantize`, against the answers that it gave."""

import json
import warnings
import zipfile

import numpy as np
import pytest
from recorded import DATA
from support import serve, serve_folder

import tensord

FOLDER = DATA / "models/quantized"
NAMES = sorted(file.stem for file in FOLDER.glob("*.npz"))
UNSAVABLE = {
    "3.11_int4": "before Keras 3.14",
    "3.13_int4": "before Keras 3.14",
    "3.13_int4_attention": "before Keras 3.14",
    "3.16_int8_attention_weights_only": "no config for the activation quantizer",
    "3.16_int8_lora": "save a checkpoint",
}

pytestmark = pytest.mark.filterwarnings("ignore:.*how attention was quantised")


def load(s, name, as_name=None):
    return s.load_model(FOLDER / f"{name}.keras", as_name)


def record_of(name):
    return np.load(FOLDER / f"{name}.npz")


def assert_close(name, got, wanted):
    """For bfloat16, two units in the last place of the largest element."""
    tolerance = 2**-6 if "bfloat16" in name else 1e-5
    np.testing.assert_allclose(got, wanted, 0, tolerance * np.abs(wanted).max())


def assert_predicts_as_recorded(name, model, **options):
    record = record_of(name)
    outputs = model.predict([record["x"], record["tokens"]], **options)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    assert len(outputs) == sum(key.startswith("y") for key in record)
    for place, output in enumerate(outputs):
        assert_close(name, output, record[f"y{place}"])


def edited(name, folder, edit, version=None):
    """A copy of a file, in which `edit` has changed the config of the first Dense layer."""
    with zipfile.ZipFile(FOLDER / f"{name}.keras") as old, zipfile.ZipFile(folder / "edited.keras", "w") as new:
        model = json.loads(old.read("config.json"))
        edit(next(layer for layer in model["config"]["layers"] if layer["class_name"] == "Dense")["config"])
        new.writestr("config.json", json.dumps(model))
        new.writestr("metadata.json", json.dumps({"keras_version": version}) if version else old.read("metadata.json"))
        new.writestr("model.weights.h5", old.read("model.weights.h5"))
    return folder / "edited.keras"


@pytest.mark.parametrize("name", NAMES)
def test_predicts_as_keras(s, name):
    model = load(s, name)
    assert_predicts_as_recorded(name, model)
    assert_predicts_as_recorded(name, model, batch_size=1)
    assert model.count_params() == record_of(name)["count"]


@pytest.mark.parametrize("name", NAMES)
def test_has_the_gradient_of_keras(s, name):
    record = record_of(name)
    load(s, name, "m")
    count = sum(key.startswith("y") for key in record)
    outputs = ["m([x, tokens])"] if count == 1 else [f"m([x, tokens])[{place}]" for place in range(count)]
    loss = " + ".join(f"sum(square(cast({y}, 'float32')))" for y in outputs)
    gradient = s.eval(f"gradients({loss}, [x])[0]", {"x": record["x"], "tokens": record["tokens"]})
    assert_close(name, gradient, record["gradient"])


@pytest.mark.parametrize("name", [name for name in NAMES if "attention" in name])
def test_trains_what_is_not_quantized(s, name):
    model, record = load(s, name), record_of(name)
    fixed = [weight.numpy() for weight in model.non_trainable_weights]
    model.compile(tensord.KerasObject("SGD", learning_rate=0.1), "mse")
    model.train_on_batch([record["x"], record["tokens"]], np.zeros_like(record["y0"]))
    assert_close(name, model.predict([record["x"], record["tokens"]]), record["trained"])
    np.testing.assert_equal([weight.numpy() for weight in model.non_trainable_weights], fixed)


@pytest.mark.parametrize("name", NAMES)
def test_is_saved_again_unless_keras_could_not_load_it(s, name, tmp_path):
    model = load(s, name)
    if name in UNSAVABLE:
        with pytest.raises(tensord.FailedPreconditionError, match=UNSAVABLE[name]):
            model.save(tmp_path / "m.keras")
        return
    model.save(tmp_path / "m.keras")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # This file says how attention is quantised.
        assert_predicts_as_recorded(name, s.load_model(tmp_path / "m.keras"))


def test_outlasts_a_restart(tmp_path):
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        for place, name in enumerate(NAMES):
            load(client.session(), name, f"m{place}")
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        for place, name in enumerate(NAMES):
            assert_predicts_as_recorded(name, client.session()[f"m{place}"])


@pytest.mark.parametrize("name", ["3.16_int8_attention", "3.16_int4_attention"])
def test_predicts_in_batches_what_would_not_fit_at_once(name):
    record, copies = record_of(name), 30_000
    with serve("--memory-limit=24MiB") as server, tensord.Client(server.grpc) as client:
        inputs = [np.tile(record["x"], (copies, 1, 1)), np.tile(record["tokens"], (copies, 1))]
        assert_close(name, load(client.session(), name).predict(inputs), np.tile(record["y0"], (copies, 1, 1)))


def test_lora_factors_add_their_product(s):
    model, record = load(s, "3.16_int8_lora"), record_of("3.16_int8_lora")
    random = np.random.default_rng(0)

    def adapt(layer, weight):
        factors = [layer[f"lora_{weight}_{side}"] for side in "ab"]
        a, b = (random.normal(size=factor.shape).astype("float32") for factor in factors)
        for factor, value in zip(factors, (a, b), strict=True):
            factor.assign(value)
        return a @ b

    projections = [layer for layer in model.layers if layer.class_name == "EinsumDense"]
    changes = [np.einsum(layer.get_config()["equation"], record["x"], adapt(layer, "kernel")) for layer in projections]
    changes.append(adapt(model.layers[-1], "embeddings")[record["tokens"]])
    outputs = model.predict([record["x"], record["tokens"]])
    for place, change in enumerate(changes, start=len(outputs) - len(changes)):
        assert_close("lora", outputs[place], record[f"y{place}"] + change)


def test_weights_stay_as_they_are_stored(s):
    model = load(s, "3.16_int4_blocks")
    dense = next(layer for layer in model.layers if layer.class_name == "Dense")
    assert [(weight.dtype, weight.shape) for weight in dense.get_weights()] == [
        ("int8", (5, 4)),
        ("float32", (7,)),
        ("float32", (3, 7)),
        ("int8", (3, 7)),
        ("float32", (5,)),
    ]
    assert dense.get_config()["dtype"]["config"] == {"mode": "int4/2", "source_name": "float32"}
    lines = []
    model.summary(lines.append)
    assert f"Total params: {record_of('3.16_int4_blocks')['count']} " in "".join(lines)


@pytest.mark.parametrize("name", ["3.16_int8", "3.16_int4_blocks", "3.16_int8_attention"])
def test_loads_weights(s, name):
    model = load(s, name)
    model.set_weights([np.ones_like(weight) for weight in model.get_weights()])
    model.load_weights(FOLDER / f"{name}.keras")
    assert_predicts_as_recorded(name, model)


@pytest.mark.parametrize("other", ["3.16_int8", "3.13_int4", "3.16_int4"])
def test_takes_no_weights_of_another_layout(s, other):
    model = load(s, "3.16_int4_channels")
    with pytest.raises(tensord.InvalidArgumentError, match="no weight was changed"):
        model.load_weights(FOLDER / f"{other}.keras")
    assert_predicts_as_recorded("3.16_int4_channels", model)


def test_warns_that_attention_goes_by_the_other_layers(s):
    with pytest.warns(UserWarning, match="as in the model's other layers"):
        load(s, "3.16_int8_attention")


def test_a_block_number_out_of_range_is_an_error(s):
    model, record = load(s, "3.16_int4_blocks"), record_of("3.16_int4_blocks")
    next(layer for layer in model.layers if layer.class_name == "Dense")["g_idx"].assign(np.full(5, 1e6, "float32"))
    with pytest.raises(tensord.InvalidArgumentError, match="1000000"):
        model.predict([record["x"], record["tokens"]])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("float8", "mode 'float8' is not supported"),
        ("ternary", "mode 'ternary' is not supported"),
        ("time_distributed", "TimeDistributed ignores the scales"),
        ("lone_attention", "no other layer shows it"),
    ],
)
def test_refuses_by_name(s, name, words):
    with pytest.raises(tensord.InvalidArgumentError, match=words):
        load(s, f"3.16_refused_{name}")


def policy(class_name, **config):
    return {"module": "keras.dtype_policies", "class_name": class_name, "config": config}


def with_quantizer(class_name="AbsMaxQuantizer", **changes):
    config = {"value_range": [-127, 127], "epsilon": 1e-7, "output_dtype": "int8"} | changes
    quantizer = {"class_name": class_name, "config": config}
    return {
        "quantization_config": {"class_name": "Int8QuantizationConfig", "config": {"activation_quantizer": quantizer}}
    }


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dtype": policy("GPTQDTypePolicy", mode="gptq/4/128")}, "mode 'gptq/4/128' is not supported"),
        ({"dtype": "awq/4/128_from_float32"}, "mode 'awq/4/128' is not supported"),
        ({"dtype": "int4/0_from_float32", "quantization_config": None}, "block size of int4 is 0"),
        ({"dtype": "int4/many_from_float32", "quantization_config": None}, "block size of int4"),
        ({"dtype": "int4/2_from_float32", "quantization_config": None}, "has 5 weights, but the file has 3"),
        (
            {"dtype": "int4/-1_from_float32", "quantization_config": None},
            r"has shape \(5, 4\), but in the file \(5, 7\)",
        ),
        ({"dtype": "int4/-1_from_float32"}, "must be Keras's Int4QuantizationConfig"),
        ({"dtype": "float32"}, "has 2 weights, but the file has 3"),
        ({"dtype": policy("DTypePolicyMap", policy_map={"dense.*": "int8_from_float32"})}, "has the pattern"),
        ({"quantization": {"bits": 4}}, "has no option 'quantization'"),
        (with_quantizer("Mine"), "activation quantizer 'Mine' is not supported"),
        (with_quantizer(output_dtype="int16"), "needs output_dtype int8"),
        (with_quantizer(value_range=[-300, 300]), "a value_range within it"),
        (with_quantizer(value_range="wide"), "a value_range within it"),
    ],
)
def test_refuses_a_config_that_does_not_fit(s, tmp_path, changes, words):
    with pytest.raises(tensord.InvalidArgumentError, match=words):
        s.load_model(edited("3.16_int8", tmp_path, lambda config: config.update(changes)))


def test_refuses_the_first_layouts_of_int8(s, tmp_path):
    with pytest.raises(tensord.InvalidArgumentError, match=r"Keras before 3\.3\.3"):
        s.load_model(edited("3.16_int8", tmp_path, lambda _: None, version="3.2.1"))


def test_attention_is_refused_if_the_other_layers_differ(s, tmp_path):
    file = edited("3.16_int8_attention", tmp_path, lambda config: config.update(with_quantizer(epsilon=0.5)))
    with pytest.raises(tensord.InvalidArgumentError, match="the other layers differ"):
        s.load_model(file)


def test_only_files_have_quantized_layers(s):
    with pytest.raises(tensord.InvalidArgumentError, match="only in model files"):
        s.layer("Dense", units=2, dtype="int8_from_float32")
