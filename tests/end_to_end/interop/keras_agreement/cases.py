"""Seeded random expressions. Each step applies one op to the step before it."""

import math
import re
from dataclasses import dataclass
from random import Random
from typing import Any

import jax
import keras
import numerics  # noqa: F401  Adds to OPS.
import numpy as np
import numpy_tail  # noqa: F401  Adds to OPS.
from control_flow import CONTROL_FLOW
from draw import ANY, Draw, TensorType
from vocabulary import OPS, SLIDING, VIEWS, Op

# The larger ones span several of tensord's tiles.
SHAPES = (
    (7,),
    (600,),
    (3, 4),
    (5, 5),
    (6, 1),
    (33, 40),
    (2, 3, 4),
    (2, 9, 6),
    (2, 5, 6, 4),
    (1, 12, 12, 16),
    (1, 3, 4, 3, 2),
)
MOST_ELEMENTS = 5000
MOST_AXES = 5
KERAS_OPS = {
    "__builtins__": {},
    **vars(keras.ops),
    "case": keras.ops.switch,
    "custom_gradient": lambda f, *args: keras.ops.custom_gradient(f)(*args),
}


@dataclass(frozen=True)
class Step:
    name: str
    op: Op
    text: str  # In terms of the inputs and the earlier steps.
    type: TensorType

    def run(self, values: dict[str, Any]) -> jax.Array:
        return evaluate(self.text, values)

    def operands(self) -> list[str]:
        return operands_of(self.text)


@dataclass(frozen=True)
class Case:
    inputs: dict[str, np.ndarray]
    steps: list[Step]
    differentiated: list[str]  # The inputs for which gradients are asked as well.

    def expression(self, text: str) -> str:
        """`text` with the steps that it names written out."""
        for step in reversed(self.steps):
            text = re.sub(rf"\b{step.name}\b", step.text, text)
        return text

    def outputs(self) -> list[str]:
        result = self.steps[-1].name
        if not self.differentiated:
            return [self.expression(result)]
        gradients = f"gradients(sum(sin({result})), [{', '.join(self.differentiated)}])"
        return [self.expression(result), self.expression(gradients)]


def evaluate(text: str, values: dict[str, Any]) -> jax.Array:
    return eval(text, KERAS_OPS | values)  # A lambda sees only globals.


def operands_of(text: str) -> list[str]:
    return re.findall(r"\b(?:in|step)\d+\b", text)


def is_modest(tensor: TensorType) -> bool:
    return len(tensor.shape) <= MOST_AXES and 0 < math.prod(tensor.shape) <= MOST_ELEMENTS


def infer(text: str, operands: dict[str, TensorType]) -> TensorType:
    used = {name: jax.ShapeDtypeStruct(shape, dtype) for name, (dtype, shape) in operands.items()}
    result = jax.eval_shape(lambda values: evaluate(text, values), used)
    return TensorType(str(result.dtype), result.shape)


def next_step(draw: Draw, name: str, dtypes: tuple[str, ...]) -> Step:
    while True:
        op = draw.random.choice(draw.random.choices([OPS, VIEWS, SLIDING, CONTROL_FLOW], [15, 3, 1, 1])[0])
        if draw.dtype not in op.dtypes or draw.rank not in op.ranks or (draw.differentiated and not op.differentiable):
            continue
        text = op.write(draw, op.name)
        operands = {operand: draw.types[operand] for operand in operands_of(text)}
        result = infer(text, operands)
        if result.dtype in dtypes and all(map(is_modest, (result, *operands.values()))):
            return Step(name, op, text, result)


def random_case(random: Random) -> Case:
    with_gradients = random.random() < 0.2
    draw = Draw(random, on_grid=not with_gradients and random.random() < 0.7, differentiated=with_gradients)
    dtypes = ("float32",) if with_gradients else ANY
    draw.x = draw.new(draw.pick(*SHAPES), draw.pick("float32", draw.pick(*dtypes)))

    steps = []
    for number in range(draw.between(3, 8)):
        steps.append(next_step(draw, f"step{number}", dtypes))
        draw.x = steps[-1].name
        draw.types[draw.x] = steps[-1].type

    used = {name for step in steps for name in step.operands()}
    inputs = {name: value for name, value in draw.inputs.items() if name in used}
    floats = [name for name, value in inputs.items() if value.dtype == np.float32]
    return Case(inputs, steps, floats if with_gradients else [])
