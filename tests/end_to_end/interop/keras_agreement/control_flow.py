"""The vocabulary's branches and loops, whose bodies nest, capture, and use their counters as offsets.

A body keeps the type of its state and never magnifies an error by much, and every choice goes by integers. So the noise
that the reference adds between steps also speaks for the rounding within one.
"""

from dataclasses import dataclass, replace

from draw import FLOAT32, Draw, Shape
from vocabulary import ALWAYS, OPS, WITH_AXES, define

MOST_NESTED = 3


@dataclass(frozen=True)
class Scope:
    """Where a text stands. Each method returns one that computes a tensor of `shape` from `x`."""

    d: Draw
    x: str
    shape: Shape
    counters: tuple[str, ...] = ()  # Of the loops around it.
    captured: tuple[str, ...] = ()  # The states of those loops, where they have this shape.
    depth: int = 0

    def inside(self, x: str, *counters: str) -> "Scope":
        captured = (*self.captured, self.x) if self.x.isidentifier() and self.depth > 0 else self.captured
        return replace(self, x=x, counters=self.counters + counters, captured=captured, depth=self.depth + 1)

    def names(self, letters: str) -> list[str]:
        return [f"{letter}{self.depth}" for letter in letters]

    def integer(self) -> str:
        """A scalar from 0 on."""
        return self.d.pick(*self.counters * 2, self.d.integers((), 0, 4))

    def other(self) -> str:
        return self.d.pick(*self.captured, self.d.new(self.shape), self.d.new(self.shape[-1:]))

    def anything(self) -> str:
        if self.depth < MOST_NESTED and self.d.between(0, 2) == 0:
            forms = [form for form in FORMS if not (self.d.differentiated and form == "while_loop")]
            return getattr(self, self.d.pick(*forms))()
        if self.shape and self.d.flag():
            return self.at_offset()
        return self.d.pick(
            f"tanh({self.x} + {self.other()})",
            f"({self.x} * 0.5 + sin({self.other()}))",
            f"sin({self.x} * 0.75 + cast({self.integer()}, 'float32'))",
        )

    def at_offset(self) -> str:
        x, rows, rest = self.x, self.shape[0], self.shape[1:]
        first, second = ((f"{self.integer()} % {rows}", *("0" for _ in rest)) for _ in range(2))
        row = f"slice({x}, [{', '.join(first)}], {(1, *rest)})"
        return self.d.pick(
            f"slice_update({x}, [{', '.join(second)}], cos({row}))",
            f"scatter_update({x}, reshape({first[0]}, (1, 1)), sin({x}[{second[0]}])[None])",
            f"(roll({x}, {self.integer()}, -1) * 0.5 + {x}[{first[0]}] * 0.25)",
        )

    def cond(self) -> str:
        branches = (self.inside(self.x).anything() for _ in range(2))
        return f"cond({self.integer()} % 2 == 0, {', '.join(f'lambda: {branch}' for branch in branches)})"

    def case(self) -> str:
        (x,) = self.names("x")
        branches = ", ".join(f"lambda {x}: {self.inside(x).anything()}" for _ in range(self.d.between(1, 3)))
        return f"case({self.integer()} - 1, [{branches}], {self.x})"

    def fori_loop(self) -> str:
        i, x = self.names("ix")
        # JAX differentiates only a loop whose bounds are numbers.
        upper = self.d.between(0, 4) if self.d.differentiated or self.d.flag() else self.d.integers((), 0, 4)
        return f"fori_loop({self.d.pick(0, 0, 1)}, {upper}, lambda {i}, {x}: {self.inside(x, i).anything()}, {self.x})"

    def while_loop(self) -> str:
        i, x = self.names("ix")
        test = f"lambda {i}, {x}: {i} < {self.integer()}"
        body = f"lambda {i}, {x}: ({i} + 1, {self.inside(x, i).anything()})"
        return f"while_loop({test}, {body}, (array(0), {self.x}), maximum_iterations={self.d.pick(None, 2)})[1]"

    def scan(self) -> str:
        i, x = self.names("ix")
        step = self.inside(x, i)
        body = f"lambda {x}, {i}: ({step.anything()}, {step.anything()})"
        loop = f"scan({body}, {self.x}, {self.d.integers((self.d.between(1, 3),), 0, 4)}, reverse={self.d.flag()})"
        return self.d.pick(f"{loop}[0]", f"{loop}[1][-1]", f"mean({loop}[1], axis=0)")

    def custom_gradient(self) -> str:
        x, g = self.names("xg")
        return f"custom_gradient(lambda {x}: (tanh({x}), lambda {g}: {g} * cos({x})), {self.x})"

    def associative_scan(self) -> str:
        a, b = self.names("ab")
        combined = self.d.pick(f"{a} * {b}", f"logaddexp({a}, {b})", f"{a} + {b} - {a} * {b}")
        options = f"reverse={self.d.flag()}, axis={self.d.between(0, len(self.shape))}"
        return f"associative_scan(lambda {a}, {b}: {combined}, sigmoid({self.x})[None], {options})[0]"

    def vectorized_map(self) -> str:
        return self.map("vectorized_map")

    def map(self, op: str = "map") -> str:
        if not self.shape:
            return self.cond()
        (x,) = self.names("x")
        row = replace(self.inside(x), shape=self.shape[1:], captured=())
        return f"{op}(lambda {x}: {row.anything()}, {self.x})"


FORMS = (
    "cond",
    "case",
    "fori_loop",
    "while_loop",
    "scan",
    "map",
    "vectorized_map",
    "associative_scan",
    "custom_gradient",
)


def nested(d: Draw, op: str) -> str:
    return getattr(Scope(d, d.x, d.shape), op)()


first_form = len(OPS)
for form in FORMS:
    define(form, FLOAT32, WITH_AXES, ALWAYS, nested, differentiable=form != "while_loop")
CONTROL_FLOW = OPS[first_form:]
