"""Random numbers. The server's ops take Keras's seeds as tensors, so a seed generator is just a variable."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from keras.src.random.seed_generator import SeedGenerator, draw_seed, make_default_seed

from keras_tensord.engine.tensor import Tensor, op

__all__ = ["SeedGenerator", "draw_seed", "make_default_seed"]


def seed_dtype() -> str:
    return "uint32"


def _drawn(seed: Any) -> Any:
    return seed if isinstance(seed, Tensor) else draw_seed(seed)


def seeded(name: str) -> Callable[..., Any]:
    """The op of that name, for any seed that Keras allows."""
    draw = op(name)
    position = list(inspect.signature(draw).parameters).index("seed")

    @functools.wraps(draw, updated=())
    def apply(*args: Any, seed: Any = None, **kwargs: Any) -> Any:
        if len(args) > position:
            return draw(*args[:position], _drawn(args[position]), *args[position + 1 :], **kwargs)
        return draw(*args, **kwargs, seed=_drawn(seed))

    return apply


beta = seeded("random.beta")
binomial = seeded("random.binomial")
categorical = seeded("random.categorical")
dropout = seeded("random.dropout")
gamma = seeded("random.gamma")
normal = seeded("random.normal")
randint = seeded("random.randint")
shuffle = seeded("random.shuffle")
truncated_normal = seeded("random.truncated_normal")
uniform = seeded("random.uniform")
