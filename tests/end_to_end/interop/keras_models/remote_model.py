"""A model on the server that takes and gives lists of arrays, and moves to and from Keras."""

import tempfile
from pathlib import Path

import keras
import numpy as np

import tensord

Arrays = list[np.ndarray]


class RemoteModel(tensord.Model):
    @classmethod
    def load(cls, session: tensord.Session, file: Path) -> "RemoteModel":
        return cls(session.load_model(file, "m", replace=True))

    @classmethod
    def of(cls, session: tensord.Session, model: keras.Model, suffix: str = ".keras") -> "RemoteModel":
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model").with_suffix(suffix)
            model.save(file)
            return cls.load(session, file)

    def to_keras(self) -> keras.Model:
        with tempfile.TemporaryDirectory() as folder:
            self.save(file := Path(folder, "model.keras"))
            return keras.saving.load_model(file)

    def predict(self, x: Arrays) -> Arrays:
        return keras.tree.flatten(super().predict(x))
