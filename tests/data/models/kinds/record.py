"""What the two scripts of this folder share."""

from pathlib import Path
from typing import Protocol

import numpy as np

FOLDER = Path(__file__).parent
random = np.random.default_rng(0)


class Model(Protocol):
    def get_weights(self) -> list[np.ndarray]: ...
    def set_weights(self, weights: list[np.ndarray]) -> None: ...
    def predict(self, x: object, verbose: int) -> np.ndarray | list[np.ndarray]: ...
    def save(self, path: str) -> None: ...
    def compile(self, optimizer: object, loss: str) -> None: ...
    def train_on_batch(self, x: object, y: object) -> float: ...


def draw(*shape: int) -> np.ndarray:
    return random.normal(size=shape).astype("float32")


def randomize(model: Model) -> None:
    """With positive vectors, since some are variances."""
    model.set_weights(
        [random.uniform(-0.5 if w.squeeze().ndim > 1 else 0.2, 0.8, w.shape) for w in model.get_weights()]
    )


def answers(model: Model, *inputs: np.ndarray) -> dict[str, np.ndarray]:
    outputs = model.predict(inputs[0] if len(inputs) == 1 else list(inputs), verbose=0)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    return {f"x{i}": x for i, x in enumerate(inputs)} | {f"y{i}": y for i, y in enumerate(outputs)}


def record(file: str, model: Model, *inputs: np.ndarray, **more: np.ndarray) -> None:
    model.save(str(FOLDER / file))
    np.savez_compressed(FOLDER / f"{file}.npz", **answers(model, *inputs), **more)


def steps(model: Model, optimizer: object, x: np.ndarray) -> dict[str, np.ndarray]:
    """What the model predicts after three steps towards zero."""
    model.compile(optimizer, "mse")
    target = np.zeros_like(model.predict(x, verbose=0))
    for _ in range(3):
        model.train_on_batch(x, target)
    return {"trained": model.predict(x, verbose=0)}
