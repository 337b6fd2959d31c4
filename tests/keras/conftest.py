"""Has `import keras` give the backend `tensord` from this tree, on a private server, here and in child processes."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = [str(ROOT / "client" / package / "src") for package in ("keras", "python")]
KERAS_HOME = tempfile.TemporaryDirectory()  # The user's keras.json must not count.

sys.path[:0] = SOURCES
os.environ.pop("TENSORD_SERVER", None)
os.environ.setdefault("TENSORD_PROGRAM", str(ROOT / "build" / "bin" / "tensord"))
os.environ.update(
    JAX_PLATFORMS="cpu",
    KERAS_ALLOW_UNOFFICIAL_BACKEND="1",
    KERAS_BACKEND="tensord",
    KERAS_HOME=KERAS_HOME.name,
    PYTHONPATH=os.pathsep.join(filter(None, [*SOURCES, os.environ.get("PYTHONPATH")])),
    TF_CPP_MIN_LOG_LEVEL="3",
)


@pytest.fixture(autouse=True)
def default_settings():
    """No test leaves Keras's global settings changed for the next."""
    import keras  # Only now that the environment is set.

    yield
    keras.config.set_floatx("float32")
    keras.config.set_image_data_format("channels_last")
    keras.backend.clear_session(free_memory=False)


@pytest.fixture(scope="module")
def session():
    """On another server than the backend's."""
    import tensord

    with tensord.start_server() as client:
        yield client.session()


@pytest.fixture
def exported(session, tmp_path):
    """Exports a model, and loads the file there."""
    import keras_tensord

    def export(model, *args, **kwargs):
        keras_tensord.export(model, tmp_path / "m.tensord", *args, **kwargs)
        return session.load_model(tmp_path / "m.tensord")

    return export


def pytest_unconfigure():
    KERAS_HOME.cleanup()
