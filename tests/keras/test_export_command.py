"""`keras-tensord export`, and export from another backend."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from export_layers import gated_model
from exported import assert_close, floats, ids, inputs_of

from keras_tensord import cli

HERE = Path(__file__).parent


def python_on_jax(*args, cwd):
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    done = subprocess.run([sys.executable, *args], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Gives the message of a command that must fail."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*args):
        assert cli.main(["export", *args]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def test_it_sets_the_backend_and_finds_unregistered_classes(session, tmp_path):
    model, x, y = gated_model(), floats(5, 4), ids(3, 5)
    model.train_on_batch(x, y)
    model.save(tmp_path / "m.keras")
    files = tmp_path / "m.keras", tmp_path / "m.tensord"
    python_on_jax("-P", "-m", "keras_tensord.cli", "export", *files, "--import", "export_layers", "--train", cwd=HERE)
    file = session.load_model(tmp_path / "m.tensord")
    for _ in range(2):
        assert_close(file["train_step"](x, y), model.train_on_batch(x, y))


def test_errors_are_one_line_with_the_remedy(command, session):
    gated_model().save("gated.keras")
    gated_model().save("gated.h5")
    keras.Sequential([keras.Input((None,)), keras.layers.Lambda(lambda x: x + 1)]).save("lambda.keras")
    Path("broken.keras").write_text("no archive")
    assert "'Gate'; name the module that defines it with --import" in command("gated.keras", "m.tensord")
    assert "--import" in command("gated.h5", "m.tensord")
    assert "cannot import nowhere" in command("gated.keras", "m.tensord", "--import", "nowhere")
    assert "--unsafe" in command("lambda.keras", "m.tensord")
    assert "no file missing.keras" in command("missing.keras", "m.tensord")
    assert "cannot load broken.keras" in command("broken.keras", "m.tensord")
    assert "no preset such as" in command("misspelt", "m.tensord")
    assert not Path("m.tensord").exists()

    assert cli.main(["export", "gated.h5", "m.tensord", "--import", str(HERE / "export_layers.py")]) == 0
    assert cli.main(["export", "lambda.keras", "m.tensord", "--unsafe", "--input", "float32[?,3]"]) == 0
    assert inputs_of(session.load_model("m.tensord")["predict"])[0][1:] == ("float32", (-1, 3))
    assert "--unsafe" in command("lambda.keras", "m.tensord")


ON_JAX = """
import sys, keras, keras_tensord, numpy as np
from export_layers import Forgetful, gated_model

folder = sys.argv[1]
model, x, y = gated_model(), np.load(f"{folder}/x.npy"), np.arange(5) % 3
model.train_on_batch(x, y)
keras_tensord.export(model, f"{folder}/m.tensord", train=True)
other = gated_model()
keras_tensord.load_weights(other, f"{folder}/m.tensord")
np.save(f"{folder}/logs.npy", [[each.train_on_batch(x, y) for _ in range(3)] for each in (model, other)])

class Local(keras.layers.ReLU): pass
forgetful = Forgetful()
forgetful.factor = 2.0
for layer in Local(), forgetful:
    try:
        keras_tensord.export(keras.Sequential([keras.Input((2,)), layer]), f"{folder}/wrong.tensord")
    except keras_tensord.ExportError as error:
        print(error)
"""


def test_a_model_that_lives_on_jax(session, tmp_path):
    np.save(tmp_path / "x.npy", floats(5, 4))
    local, forgetful = python_on_jax("-c", ON_JAX, tmp_path, cwd=HERE).splitlines()
    file = session.load_model(tmp_path / "m.tensord")
    logs = [file["train_step"](floats(5, 4), np.arange(5) % 3) for _ in range(3)]
    assert_close([logs, logs], np.load(tmp_path / "logs.npy"))
    assert "classes of the main program" in local and "keras-tensord export" in local
    assert "differs once it is saved and loaded" in forgetful
    assert not (tmp_path / "wrong.tensord").exists()
