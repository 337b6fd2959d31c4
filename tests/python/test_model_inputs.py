"""Dicts of data, and what an error says of the input at fault."""

import json
import zipfile

import numpy as np
import pytest
from recorded import DATA

import tensord

ONE, TWO = np.ones((2, 1), "float32"), np.full((2, 1), 2, "float32")


@pytest.fixture
def margin(s):
    price, cost = s.placeholder((None, 1), name="price"), s.placeholder((None, 1), name="cost")
    difference = s.layer("Subtract", name="margin")([price, cost])
    scaled = s.layer("Dense", units=1, kernel_initializer="ones", name="scaled")(price)
    model = s.model([price, cost], [difference, scaled])
    model.compile("sgd", "mse")
    return model


def test_dicts_go_by_name(margin):
    x = {"cost": ONE.tolist(), "price": TWO.tolist()}
    assert [output.tolist() for output in margin.predict(x)] == [ONE.tolist(), TWO.tolist()]
    logs = margin.evaluate(x, {"scaled": TWO, "margin": TWO}, sample_weight={"scaled": ONE, "margin": TWO})
    assert (logs["margin_loss"], logs["scaled_loss"]) == (2, 0)


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ({"price": TWO, "costs": ONE}, "has 'costs' and lacks 'cost'"),
        ({"price": TWO}, "lacks 'cost'"),
        ({"price": TWO, "cost": ONE, "tax": ONE}, "has 'tax'"),
    ],
)
def test_other_keys_than_the_inputs_are_refused(margin, x, words):
    for call in (
        margin,
        margin.predict,
        lambda x: margin.predict(x, batch_size=1),
        lambda x: margin.fit(x, [ONE, ONE]),
        lambda x: margin.fit([ONE, ONE], [ONE, ONE], validation_data=(x, [ONE, ONE])),
        lambda x: margin.evaluate(x, [ONE, ONE]),
        lambda x: margin.train_on_batch(x, [ONE, ONE]),
    ):
        with pytest.raises(tensord.InvalidArgumentError, match=f"{words}, but the inputs .* are 'price', 'cost'"):
            call(x)


def test_other_keys_than_the_outputs_are_refused(margin):
    for call in margin.fit, margin.evaluate, margin.train_on_batch:
        with pytest.raises(tensord.InvalidArgumentError, match=r"has 'scale'.* are 'margin', 'scaled'"):
            call([ONE, ONE], {"margin": ONE, "scale": ONE})
        with pytest.raises(tensord.InvalidArgumentError, match="lacks 'scaled'"):
            call([ONE, ONE], [ONE, ONE], sample_weight={"margin": ONE})


def test_what_has_no_names_takes_no_dict(s):
    for call in s.layer("Subtract"), s.sequential([s.layer("Subtract")]).predict:
        with pytest.raises(tensord.InvalidArgumentError, match="no named inputs"):
            call({"a": ONE, "b": TWO})


def test_a_sequential_model_has_the_inputs_of_its_first_layer(s, margin):
    assert s.sequential([margin]).predict({"cost": ONE, "price": TWO})[0].tolist() == ONE.tolist()


def with_inputs(s, model, layout, folder):
    model.save(folder / "plain.keras")
    with zipfile.ZipFile(folder / "plain.keras") as source, zipfile.ZipFile(folder / "keyed.keras", "w") as changed:
        config = json.loads(source.read("config.json"))
        config["config"]["input_layers"] = layout
        for name in source.namelist():
            changed.writestr(name, json.dumps(config) if name == "config.json" else source.read(name))
    return s.load_model(folder / "keyed.keras")


def test_the_keys_of_a_model_may_differ_from_its_input_layers(s, margin, tmp_path):
    price, cost = ["price", 0, 0], ["cost", 0, 0]
    for layout, x in (
        ({"z": price, "a": cost}, {"z": TWO, "a": ONE}),
        ({"z": price, "a": cost}, {"price": TWO, "cost": ONE}),
        ({"cost": price, "price": cost}, {"cost": TWO, "price": ONE}),
        ({"in": {"z": price}, "out": [cost]}, {"in": {"z": TWO}, "out": [ONE]}),
    ):
        model = with_inputs(s, margin, layout, tmp_path)
        assert model.predict(x)[0].tolist() == ONE.tolist()
    with pytest.raises(tensord.InvalidArgumentError, match="has 'y' and lacks 'z'"):
        model.predict({"in": {"y": TWO}, "out": [ONE]})
    with pytest.raises(tensord.InvalidArgumentError, match="are 'item', 'user'"):
        s.load_model(DATA / "models/dict_io.keras").predict({"items": ONE, "user": ONE})


def test_an_index_out_of_range_names_its_layer_and_input(s):
    names = ["user", "item", "shop"]
    inputs = [s.placeholder((None, 1), "int32", name=name) for name in names]
    tables = [s.layer("Embedding", input_dim=5, output_dim=1, name=f"{name}s") for name in names]
    model = s.model(inputs, s.layer("Add")([table(x) for table, x in zip(tables, inputs, strict=True)]))
    model.compile("sgd", "mse")
    for name in names:
        x = {each: np.array([[7 if each == name else 4]], "int32") for each in names}
        for call in model.predict, lambda x: model.train_on_batch(x, np.zeros((1, 1, 1))):
            with pytest.raises(ValueError, match=f"Embedding '{name}s', on the input '{name}': index 7 is out of"):
                call(x)
    with pytest.raises(ValueError, match="take, on the input 'i': index 3 is out of range"):
        s.eval("take(arange(3.0), i)", feeds={"i": np.array([3])})
