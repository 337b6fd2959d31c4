"""A model on the server, with the methods of one in Keras."""

import json
import tempfile
from pathlib import Path

import keras
import numpy as np
from remote_session import RemoteSession
from tensord.v1.tensor_pb2 import Tensor

CHUNK = 1 << 20
Arrays = list[np.ndarray]


def feeds(prefix: str, arrays: Arrays) -> dict[str, Tensor]:
    return {
        f"{prefix}{i}": Tensor(dtype=array.dtype.name, shape=array.shape, data=array.tobytes())
        for i, array in enumerate(arrays)
    }


def choice(identifier: object) -> dict[str, str]:
    if isinstance(identifier, str):
        return {"class_name": identifier}
    config = {key: value for key, value in identifier.get_config().items() if key != "fn"}
    return {"class_name": type(identifier).__name__, "config": json.dumps(config)}


class RemoteModel:
    def __init__(self, session: RemoteSession, name: str) -> None:
        self._session = session
        self._name = name

    @classmethod
    def load(cls, session: RemoteSession, file: Path) -> "RemoteModel":
        data = file.read_bytes()
        header = {"session": session.session, "name": "m", "replace": True}
        chunks = ({"data": data[start : start + CHUNK]} for start in range(0, len(data), CHUNK))
        session.stream("LoadModel", {"header": header}, *chunks, {"finish": True})
        return cls(session, "m")

    @classmethod
    def of(cls, session: RemoteSession, model: keras.Model, suffix: str = ".keras") -> "RemoteModel":
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model").with_suffix(suffix)
            model.save(file)
            return cls.load(session, file)

    def to_keras(self) -> keras.Model:
        parts = self._session.stream("SaveModel", {"session": self._session.session, "model": self._name})
        with tempfile.NamedTemporaryFile(suffix=".keras") as file:
            file.writelines(part.data for part in parts)
            file.flush()
            return keras.saving.load_model(file.name)

    def count_params(self) -> int:
        return self._session.call("CountParams", x=self._name).count

    def predict(self, x: Arrays) -> Arrays:
        given = feeds("x", x)
        response = self._session.call("Eval", outputs=[f"{self._name}([{', '.join(given)}])"], feeds=given, raw=True)
        return [np.frombuffer(value.data, value.dtype).reshape(value.shape) for value in response.values]

    def compile(self, optimizer: object, loss: object, metrics: list[object]) -> None:
        choices = {"optimizer": choice(optimizer), "losses": [choice(loss)], "metrics": map(choice, metrics)}
        self._session.call("CompileModel", model=self._name, **choices)

    def train_on_batch(self, x: Arrays, y: Arrays, sample_weight: Arrays | None = None) -> dict[str, float]:
        given = {"x": feeds("x", x), "y": feeds("y", y), "sample_weight": feeds("w", sample_weight or [])}
        data = {role: list(named) for role, named in given.items()}
        values = {name: value for named in given.values() for name, value in named.items()}
        return dict(self._session.call("TrainOnBatch", model=self._name, data=data, feeds=values).logs)
