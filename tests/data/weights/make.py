"""Writes the files of this folder. Needs Keras 3, tf-keras and TensorFlow."""

from pathlib import Path
from types import ModuleType

import keras
import numpy as np
import tf_keras

FOLDER = Path(__file__).parent
X = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("float32")


def filled(library: ModuleType) -> keras.Model | tf_keras.Model:
    layers = library.layers
    head = library.Sequential([layers.Dropout(0.5), layers.Dense(2)])
    model = library.Sequential(
        [library.Input((3, 4)), layers.Dense(3), layers.BatchNormalization(), layers.GRU(3), layers.Dense(3), head]
    )
    model.compile("adam", "mse", metrics=["mae"])
    model.train_on_batch(X, np.zeros((2, 2), "float32"))
    random = np.random.default_rng(1)
    model.set_weights([random.uniform(0.1, 1, each.shape) for each in model.get_weights()])
    return model


def main() -> None:
    new, old = filled(keras), filled(tf_keras)
    new.save_weights(FOLDER / "keras3.weights.h5")
    old.save_weights(FOLDER / "keras2.weights.h5")
    old.save_weights(FOLDER / "keras2.h5")
    y = new.predict_on_batch(X)
    np.testing.assert_allclose(old.predict_on_batch(X), y, 1e-5)
    np.savez(FOLDER / "expected.npz", x=X, y=y)


if __name__ == "__main__":
    main()
