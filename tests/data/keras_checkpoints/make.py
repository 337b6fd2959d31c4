"""Writes the files beside it. It needs TensorFlow, Keras 3 on that backend, and tf-keras."""

import json
import shutil
import tempfile
from pathlib import Path
from types import ModuleType

import keras
import numpy as np
import tensorflow as tf
import tf_keras

HERE = Path(__file__).parent
X = np.random.default_rng(1).normal(size=(4, 3, 2)).astype("float32")
Y = np.random.default_rng(2).normal(size=(4, 2)).astype("float32")


def make(k: ModuleType, seed: int) -> keras.Model | tf_keras.Model:
    k.utils.set_random_seed(seed)
    shared = k.layers.Dense(2, "tanh")
    x = k.Input(X.shape[1:])
    y = shared(k.layers.Dense(2, trainable=False)(shared(x) * 2.0))
    y = k.layers.MultiHeadAttention(1, 2, use_bias=False)(y, y)
    head = k.Sequential([k.layers.Dropout(0.0), k.layers.Bidirectional(k.layers.LSTM(1)), k.layers.Dense(2)])
    model = k.Model(x, head(y))
    model.compile(k.optimizers.Adam(0.05, epsilon=1e-3), "mse")
    return model


def record(k: ModuleType, name: str) -> None:
    make(k, seed=2).save(str(HERE / f"{name}.keras"))
    model = make(k, seed=1)
    for _ in range(3):
        model.train_on_batch(X, Y)
    model.optimizer.learning_rate.assign(0.1)
    tf.train.Checkpoint(model=model, optimizer=model.optimizer).write(str(HERE / name))
    if k is keras:
        with tempfile.TemporaryDirectory() as folder:
            model.export(folder, verbose=False)
            for file in Path(folder, "variables").iterdir():
                shutil.copy(file, HERE / f"exported{file.suffix}")
    before = model(X).numpy().tolist()
    model.train_on_batch(X, Y)
    answers = {"x": X.tolist(), "y": Y.tolist(), "before": before, "after": model(X).numpy().tolist()}
    (HERE / f"{name}.json").write_text(json.dumps(answers) + "\n")


record(keras, "keras3")
record(tf_keras, "keras2")
vocabulary = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, default_value=-1)
vocabulary.insert([3, 5], [0, 1])
tf.train.Checkpoint(vocabulary=vocabulary, step=tf.Variable(7)).write(str(HERE / "table"))
