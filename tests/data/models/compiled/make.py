"""Writes compiled models in the middle of their training, and records how Keras goes on from there.

Run it once with `keras` (3.16, on TensorFlow) as its argument, and once with `tf_keras` (2.22).
"""

import importlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

keras = importlib.import_module(sys.argv[1])
layers, losses, metrics, optimizers = keras.layers, keras.losses, keras.metrics, keras.optimizers
schedules = optimizers.schedules
FOLDER = Path(__file__).parent
PREFIX = "keras2" if sys.argv[1] == "tf_keras" else "keras3"
X = np.random.default_rng(0).normal(size=(4, 3)).round(2).astype("float32")
Y = np.array([[1, 0], [0, 1], [0, 1], [1, 0]], "float32")
HUGE = Y * 1e7
records: dict[str, Any] = {}


def network(activation: str | None = None, policy: str = "float32", outputs: int = 1) -> keras.Model:
    keras.utils.set_random_seed(1)
    keras.mixed_precision.set_global_policy(policy)
    x = keras.Input((3,))
    ends = [layers.Dense(2, activation, name=name)(x) for name in "ab"[:outputs]]
    return keras.Model(x, ends if outputs > 1 else ends[0])


def record(
    name: str, model: keras.Model, *settings: object, labels: Sequence[object] = (Y, Y, Y), **more: object
) -> None:
    """Saves the model after two steps, and then makes one for each item of `labels`."""
    model.compile(*settings, **more)
    for _ in range(2):
        model.train_on_batch(X, labels[0])
    model.save(FOLDER / f"{PREFIX}_{name}")
    steps = []
    for y in labels:
        model.reset_metrics()
        logs = model.train_on_batch(X, y, return_dict=True)
        steps.append({"y": np.array(y).tolist(), "logs": {key: float(value) for key, value in logs.items()}})
    case = {"x": X.tolist(), "steps": steps, "weights": [weight.tolist() for weight in model.get_weights()]}
    case["iterations"] = int(model.optimizer.iterations.numpy())
    for attribute in ("dynamic_scale", "loss_scale"):
        if hasattr(model.optimizer, attribute):
            case["scale"] = float(getattr(model.optimizer, attribute).numpy())
    records[f"{PREFIX}_{name}"] = case


def rates() -> list[dict[str, Any]]:
    return [
        {"schedule": schedules.serialize(schedule), "rates": [float(f"{schedule(step):.7g}") for step in range(32)]}
        for schedule in (
            schedules.ExponentialDecay(0.1, 4, 0.5),
            schedules.ExponentialDecay(0.1, 7, 0.9, staircase=True),
            schedules.PiecewiseConstantDecay((2, 10), [0.1, 0.05, 0.01]),
            schedules.PolynomialDecay(0.1, 10, 0.01, power=0.5),
            schedules.PolynomialDecay(0.1, 6, cycle=True),
            schedules.InverseTimeDecay(0.1, 3, 0.5),
            schedules.InverseTimeDecay(0.1, 3, 0.5, staircase=True),
            schedules.CosineDecay(0.1, 20, alpha=0.1, warmup_steps=3),
            schedules.CosineDecay(0.0, 20, warmup_target=0.1, warmup_steps=5),
            schedules.CosineDecayRestarts(0.1, 1),
            schedules.CosineDecayRestarts(0.1, 2, t_mul=3.0, m_mul=0.5, alpha=0.1),
            schedules.CosineDecayRestarts(0.1, 5, t_mul=1.0, m_mul=0.8),
        )
    ]


warm_up = schedules.CosineDecay(0.01, 4, warmup_target=0.1, warmup_steps=3)
record("schedule.keras", network(), optimizers.Adam(warm_up, weight_decay=0.1), "mse", metrics=["MAE"])
record("mixed.keras", network(policy="mixed_float16"), optimizers.Adam(0.05), "mse", labels=(Y, HUGE, Y))

if PREFIX == "keras3":
    (FOLDER / "schedules.json").write_text(json.dumps(rates()) + "\n")
    scaling = optimizers.LossScaleOptimizer(optimizers.SGD(warm_up, 0.9), 64.0, dynamic_growth_steps=3)
    record("loss_scale.h5", network(policy="mixed_float16"), scaling, "mse", labels=(Y, Y, HUGE, Y))
    wrapped = [
        metrics.MeanMetricWrapper(metrics.binary_accuracy, name="strict", threshold=0.9),
        metrics.MeanMetricWrapper(losses.huber, name="robust", delta=0.1),
    ]
    loss = keras.src.losses.LossFunctionWrapper(losses.binary_crossentropy, "sum", from_logits=True)
    record("wrappers.keras", network(), "sgd", loss, metrics=wrapped)
    record("nadam.keras", network(), "nadam", "mse", metrics=["mae"], labels=[Y])
else:
    legacy = optimizers.legacy
    record("legacy_rmsprop.h5", network(), legacy.RMSprop(0.05, epsilon=0.1, decay=0.5), "mse")
    record("legacy_adam.h5", network("sigmoid"), legacy.Adam(0.05, amsgrad=True), "bce", metrics=["acc", "mae"])
    record("two_outputs.h5", network(outputs=2), "sgd", "mse", metrics=["mae", "accuracy"], labels=[[Y, Y]])
    record("two_outputs.keras", network(outputs=2), "rmsprop", "mse", metrics=["mae", "mse"], labels=[[Y, Y]])
    record("softmax_as_binary.h5", network("softmax"), "sgd", "binary_crossentropy")
    record("clipped.h5", network("tanh"), "sgd", "binary_crossentropy", metrics=["categorical_crossentropy"])

(FOLDER / f"{PREFIX}.json").write_text(json.dumps(records) + "\n")
