"""Recurrent layers, their wrappers, and attention."""

from typing import Any

from cases import Trait
from drawing import (
    DROPS_ALL,
    DROPS_NOTHING,
    Drawing,
    Layer,
    Shape,
    Tensor,
    graph_step,
    in_keras_2,
    layer_step,
    shape_of,
)
from graph_steps import merge, partner
from layer_steps import penalties
from release import IS_KERAS_2, keras, tf

MOST_RECURRENCES = 4  # They take most of Keras's time.
RECURRENT = {"ranks": (3,), "when": lambda d: d.recurrences < MOST_RECURRENCES}


def dropout_rates(d: Drawing, *names: str) -> dict[str, Any]:
    return d.some(0.25 if d.sets_modes else 0.08, **{name: d.pick(DROPS_ALL, DROPS_NOTHING) for name in names})


def cell_options(d: Drawing, kind: str) -> dict[str, Any]:
    options = d.some(0.12, use_bias=False, activation=d.pick("relu", "softsign", "sigmoid"))
    if kind != "SimpleRNN":
        options |= d.some(0.1, recurrent_activation="hard_sigmoid")
    if kind == "GRU":
        options |= d.some(0.3, reset_after=False)
    return options | dropout_rates(d, "dropout", "recurrent_dropout")


def recurrent_of(d: Drawing, width: int | None = None, **options: object) -> Layer:
    d.recurrences += 1
    options = d.some(0.2, go_backwards=True) | options
    if d.trait is Trait.STATE and d.depth == 0:
        options |= d.some(0.8, stateful=True)
    kinds = [d.pick("SimpleRNN", "LSTM", "GRU") for _ in range(d.pick(1, 1, 2))]
    if d.chance(0.85):
        own = cell_options(d, kinds[0]) | penalties(d, d.pick("kernel", "recurrent"))
        return d.layer(kinds[0], width or d.width(), **own, **options)
    cells = [d.layer(f"{kind}Cell", width or d.width(), **cell_options(d, kind)) for kind in kinds]
    return d.layer("RNN", cells[0] if len(cells) == 1 else cells, **options)


def unrolling(d: Drawing, shape: Shape) -> dict[str, Any]:
    return d.some(0.15, unroll=True) if shape[1] else {}


@layer_step(4, 16, **RECURRENT)
def recurrent(d: Drawing, shape: Shape, sequences: bool = True, **options: object) -> Layer:
    options |= unrolling(d, shape) | d.some(0.15, zero_output_for_mask=True)
    return recurrent_of(d, return_sequences=sequences, **options)


@layer_step(2, 8, **RECURRENT)
def bidirectional(d: Drawing, shape: Shape, sequences: bool = True, merged: bool = True, **options: object) -> Layer:
    options |= {"return_sequences": sequences, "width": d.pick(2, 3)} | unrolling(d, shape)
    forward = recurrent_of(d, **options)
    own = {"merge_mode": d.pick("concat", "concat", "sum", "mul", "ave") if merged else None}
    if d.chance(0.1) or (forward.go_backwards and not IS_KERAS_2):  # Only Keras 2 turns such a layer round itself.
        own["backward_layer"] = recurrent_of(d, **options, go_backwards=not forward.go_backwards)
    else:
        d.recurrences += 1
    return d.layer("Bidirectional", forward, **own)


@layer_step(1, 1, reshapes=True, **RECURRENT)
def last_step(d: Drawing, shape: Shape) -> Layer:
    return d.pick(recurrent, recurrent, bidirectional)(d, shape, sequences=False)


@graph_step(0.5, 1.5, **RECURRENT)
def both_directions(d: Drawing, x: Tensor) -> Tensor:
    return merge(d, *d.call(bidirectional(d, shape_of(x), merged=False), x))


@graph_step(1, 3, ranks=(3,), when=lambda d: d.recurrences < 2 and d.trait is not Trait.STATE)
def encoder_and_decoder(d: Drawing, x: Tensor) -> Tensor:
    kind, width, is_double = d.pick("SimpleRNN", "LSTM", "GRU"), d.width(), d.chance(0.2)

    def coder(**options: object) -> Layer:
        d.recurrences += 1 + is_double
        layer = d.layer(kind, width, **cell_options(d, kind), **options)
        return d.layer("Bidirectional", layer) if is_double else layer

    _, *states = d.call(coder(return_state=True, return_sequences=d.chance(0.5)), x)
    return d.call(coder(return_sequences=True), partner(d, x), initial_state=states)


@graph_step(0, 1.5, ranks=(3,), when=lambda d: d.depth == 0 and d.inputs[0].dtype == "int32" and d.recurrences < 3)
def given_mask(d: Drawing, x: Tensor) -> Tensor:
    tokens = d.inputs[0]
    if shape_of(tokens) != shape_of(x)[:2]:
        return x
    mask = d.note((tf if IS_KERAS_2 else keras.ops).not_equal(tokens, 0), f"not_equal({d.text(tokens)}, 0)")
    return d.call(d.pick(recurrent, bidirectional)(d, shape_of(x)), x, mask=mask)


@graph_step(1, 0.3, ranks=(3,), when=lambda d: in_keras_2(d) and d.trait is not Trait.STATE)
def time_major(d: Drawing, x: Tensor) -> Tensor:
    def swapped(y: Tensor) -> Tensor:
        return d.note(tf.transpose(y, [1, 0, 2]), f"transpose({d.text(y)}, [1, 0, 2])")

    return swapped(d.call(recurrent_of(d, return_sequences=True, time_major=True), swapped(x)))


@layer_step(2, 7, ranks=(3, 4, 5), has_modes=True, when=lambda d: d.depth < 2)
def time_distributed(d: Drawing, shape: Shape) -> Layer:
    if d.chance(0.4):
        return d.layer("TimeDistributed", d.layer("Dense", d.width(), d.pick(None, "tanh")))
    d.depth += 1  # No state and no new inputs there.
    inner = d.layer_for((shape[0], *shape[2:]), keep_shape=True)
    d.depth -= 1
    return d.layer("TimeDistributed", inner)


def attend(d: Drawing, query: Tensor, value: Tensor) -> Tensor:
    rank = len(query.shape)
    kinds = ["MultiHeadAttention"] * 3
    if rank == 3:
        kinds += ["Attention", "AdditiveAttention", *(["GroupQueryAttention"] * (not IS_KERAS_2))]
    kind = d.pick(*kinds)
    options = dropout_rates(d, "dropout")
    arguments = d.some(0.25 if rank == 3 else 0, use_causal_mask=True) | d.some(0.12, return_attention_scores=True)
    tensors = [query, value, *([partner(d, value)] if d.chance(0.12) else [])]

    if kind in ("Attention", "AdditiveAttention"):
        options |= {"use_scale": d.chance(0.5)} | (d.some(0.3, score_mode="concat") if kind == "Attention" else {})
        outputs = d.call(d.layer(kind, **options), tensors, **arguments)
    else:
        options |= d.some(0.15, use_bias=False)
        if not IS_KERAS_2:
            options |= d.some(0.1, use_gate=True) | d.some(0.1 if rank == 3 else 0, sliding_window=2)
        if kind == "MultiHeadAttention":
            options |= d.some(0.2, value_dim=3, output_shape=d.width()) | d.some(0.5 * (rank > 3), attention_axes=(2,))
            layer = d.layer(kind, d.pick(1, 2), 2, **options)
        else:
            layer = d.layer(kind, 2, d.pick(2, 4), d.pick(1, 2), **options)
        outputs = d.call(layer, *tensors, **arguments)
    return outputs[0] if "return_attention_scores" in arguments else outputs


@graph_step(3, 10, ranks=(3, 4))
def attention(d: Drawing, x: Tensor) -> Tensor:
    other = partner(d, x) if d.chance(0.35) else x
    y = attend(d, *d.pick((x, other), (other, x)))
    return merge(d, *d.pick((x, y), (y, x))) if d.chance(0.4) else y


@graph_step(0.5, 4, ranks=(3,), when=Drawing.has_room)
def parallel_attention(d: Drawing, x: Tensor) -> Tensor:
    """Keras takes the mask off a tensor that attention has read, so the order of the branches matters."""
    branches = [attend(d, x, x), attend(d, x, x) if d.chance(0.6) else d.extend(x, keep_shape=True)]
    branches = [d.extend(y, d.pick(0, 0, 1), keep_shape=True) for y in branches]
    return merge(d, *d.random.sample(branches, 2))
