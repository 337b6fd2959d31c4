"""Times one thing under the Keras backend that the environment names, and prints it as JSON, in milliseconds."""

import json
import statistics
import sys
import time
from collections.abc import Callable

STARTED = time.perf_counter()

import keras  # noqa: E402
import numpy as np  # noqa: E402

BATCH, LENGTH, WIDTH, STEPS = 4, 16, 64, 100


def transformer(blocks: int) -> keras.Model:
    layers = keras.layers
    tokens = keras.Input((LENGTH,), dtype="int32")
    x = layers.Embedding(500, WIDTH)(tokens)
    for _ in range(blocks):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, WIDTH // 4)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(WIDTH)(layers.Dense(4 * WIDTH, activation="gelu")(x)))
    model = keras.Model(tokens, layers.Dense(10)(layers.GlobalAveragePooling1D()(x)))
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
    return model


def data(batches: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    count = batches * BATCH
    return random.integers(500, size=(count, LENGTH), dtype="int32"), random.integers(10, size=count, dtype="int32")


def elapsed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def medians(rounds: int, **works: Callable[[], object]) -> dict[str, float]:
    """They take turns, after one to warm up, so that a change in the machine's speed meets them all."""
    times = [[elapsed(work) for work in works.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(works, map(statistics.median, zip(*times, strict=True)), strict=True))


def first_step() -> dict[str, float]:
    transformer(2).fit(*data(1), BATCH, verbose=0)
    return {"first_step": (time.perf_counter() - STARTED) * 1000}


def direct_calls(execution: Callable[..., object], *args: np.ndarray) -> Callable[[], object]:
    """Of the function that the server keeps for a step, through the package `tensord`."""
    (traced,) = execution.step._traces.values()
    return lambda: [traced.function.call(args) for _ in range(STEPS)]


def warm() -> dict[str, float]:
    model, (x, y) = transformer(2), data(STEPS)
    works = {"fit": lambda: model.fit(x, y, BATCH, verbose=0), "predict": lambda: model.predict(x, BATCH, verbose=0)}
    if keras.backend.backend() == "tensord":
        for work in works.values():
            work()
        works["direct_fit"] = direct_calls(model.train_function, x[:BATCH], y[:BATCH])
        works["direct_predict"] = direct_calls(model.predict_function, x[:BATCH])
    steps = {name: time / STEPS for name, time in medians(7, **works).items()}
    return steps | medians(50, eager=lambda: keras.ops.convert_to_numpy(model(x[:BATCH])))


def tracing() -> dict[str, float]:
    def first_call(model: keras.Model) -> Callable[[], object]:
        return lambda: (model.make_train_function(force=True), model.train_on_batch(*data(1)))

    return medians(3, trace_few=first_call(transformer(2)), trace_many=first_call(transformer(20)))


if __name__ == "__main__":
    print(json.dumps({"first_step": first_step, "warm": warm, "tracing": tracing}[sys.argv[1]]()))
