"""What the ops are given. An op that is not listed gets a square of normal noise for each parameter that it needs."""

from collections.abc import Callable, Mapping

import numpy as np


class Draw:
    """Operands of about n * n elements."""

    def __init__(self, n: int) -> None:
        self.n = n
        self._random = np.random.default_rng(0)

    def normal(self, *shape: int) -> np.ndarray:
        return self._random.standard_normal(shape or (self.n, self.n), dtype=np.float32)

    def uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return self._random.uniform(low, high, shape or (self.n, self.n)).astype(np.float32)

    def positive(self) -> np.ndarray:
        return self.uniform(1.05, 8)

    def fractions(self) -> np.ndarray:
        return self.uniform(0.01, 0.99)

    def integers(self, end: int, *shape: int) -> np.ndarray:
        return self._random.integers(end, size=shape or (self.n, self.n), dtype=np.int32)

    def flags(self) -> np.ndarray:
        return self.normal() > 0

    def flat(self) -> np.ndarray:
        return self.normal(self.n * self.n)

    def images(self, channels: int = 16) -> np.ndarray:
        return self.uniform(0, 1, 4, self.n // 8, self.n // 8, channels)

    def pictures(self) -> np.ndarray:
        return self.uniform(0, 1, 1, self.n // 2, self.n // 2, 3)

    def matrix(self) -> np.ndarray:
        """Symmetric and well conditioned. It is smaller, since the work grows with the cube."""
        side = self.n // 4
        root = self.normal(side, side) / np.float32(side)
        return root @ root.T + np.eye(side, dtype=np.float32)


Arguments = Callable[[Draw], Mapping[str, object]]  # The key "*" holds those that go by position.

# These take functions, and `./dev bench` times the loops.
NOT_TIMED = {
    *("associative_scan", "case", "cond", "fori_loop", "map", "scan", "vectorized_map", "while_loop"),
    *("custom_gradient", "gradients"),
}
ALONG_ONE_AXIS = {"batch_normalization", "cross", "geomspace", "linspace", "logspace", "squeeze", "unique"}

BY_PARAMETER: dict[str, Callable[[Draw], object]] = {
    "block_size": lambda _: 2,
    "condition": Draw.flags,
    "fill_value": lambda _: 1.5,
    "images": Draw.pictures,
    "N": lambda d: d.n,
    "n": lambda d: d.n,
    "q": lambda _: 0.3,
    "repeats": lambda _: 2,
    "shape": lambda d: (d.n, d.n),
    "xs": lambda d: [d.normal(), d.normal()],
}


def by_position(make: Callable[[Draw], tuple[object, ...]], **keywords: object) -> Arguments:
    return lambda d: {"*": make(d), **keywords}


def recurrent(gates: int, **keywords: object) -> Arguments:
    width = 32
    return by_position(
        lambda d: (d.normal(d.n // 32, d.n // 8, width), *(d.normal(width, gates * width) / 8 for _ in range(2))),
        **keywords,
    )


def words(d: Draw) -> np.ndarray:
    return np.char.add("A word, ", d.integers(1000, d.n * 16).astype(str)).astype(object)


def alignment(d: Draw) -> tuple[object, ...]:
    batch, steps, labels = d.n // 32, d.n // 8, d.n // 32
    lengths = (np.full(batch, length, np.int32) for length in (labels, steps))
    return 1 + d.integers(31, batch, labels), d.normal(batch, steps, 32), *lengths


CORNERS = np.float32([[[0, 0], [0, 30], [30, 0], [30, 30]]])

# The names of some ops, which may end in a variant after a colon, and their arguments.
TABLE: dict[str, Arguments] = {
    "log log2 log10 log1p sqrt rsqrt arccosh lgamma": lambda d: {"x": d.positive()},
    "arcsin arccos arctanh erfinv": lambda d: {"x": d.uniform(-0.99, 0.99)},
    "prod nanprod cumprod nancumprod": lambda d: {"x": d.uniform(0.95, 1.05)},
    "power float_power gammainc": lambda d: {"x1": d.positive(), "x2": d.uniform(0.1, 3)},
    "gcd lcm floor_divide:integers mod:integers fmod:integers": by_position(
        lambda d: (d.integers(30000), 1 + d.integers(1000))
    ),
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift left_shift right_shift": by_position(
        lambda d: (d.integers(1000), d.integers(16))
    ),
    "bitwise_invert bitwise_not": lambda d: {"x": d.integers(1000)},
    "logical_and logical_or logical_xor": by_position(lambda d: (d.flags(), d.flags())),
    "logical_not all any nonzero": lambda d: {"x": d.flags()},
    "ldexp": lambda d: {"x2": d.integers(10)},
    "activation": lambda _: {"name": "mish"},
    "threshold": lambda _: {"threshold": 0.5, "default_value": 0.0},
    "clip": lambda _: {"x_min": -1.0, "x_max": 1.0},
    "where switch": by_position(lambda d: (d.flags(), d.normal(), d.normal())),
    "select": by_position(lambda d: ([d.flags(), d.flags()], [d.normal(), d.normal()])),
    "cast saturate_cast view": lambda _: {"dtype": "int32"},
    "round_to_float8": lambda _: {"format": "float8_e4m3fn"},
    "dot_product_attention": by_position(lambda d: tuple(d.normal(2, d.n // 4, 8, 64) for _ in range(3))),
    "ctc_loss": by_position(alignment),
    "ctc_decode": by_position(lambda d: alignment(d)[1::2]),
    "conv conv_transpose": by_position(lambda d: (d.images(), d.normal(3, 3, 16, 16))),
    "conv:strided conv_transpose:strided": by_position(lambda d: (d.images(), d.normal(3, 3, 16, 16)), strides=2),
    "depthwise_conv": by_position(lambda d: (d.images(), d.normal(3, 3, 16, 1))),
    "separable_conv": by_position(lambda d: (d.images(), d.normal(3, 3, 16, 1), d.normal(1, 1, 16, 16))),
    "max_pool average_pool": by_position(lambda d: (d.images(), 3, 2)),
    "adaptive_max_pool adaptive_average_pool": by_position(lambda d: (d.images(), 4)),
    "arange": by_position(lambda d: (d.n * d.n,)),
    "linspace logspace geomspace": by_position(lambda d: (1.0, 2.0, d.n * d.n)),
    "bartlett blackman hamming hanning": by_position(lambda d: (d.n * d.n,)),
    "kaiser": by_position(lambda d: (d.n * d.n, 5.0)),
    "meshgrid outer": by_position(lambda d: (d.normal(d.n), d.normal(d.n))),
    "vander": lambda d: {"x": d.uniform(0.95, 1.05, d.n)},
    "diagflat": lambda d: {"x": d.normal(d.n)},
    "binary_crossentropy categorical_crossentropy": lambda d: {"target": d.fractions(), "output": d.fractions()},
    "sparse_categorical_crossentropy": lambda d: {"target": d.integers(d.n, d.n), "output": d.fractions()},
    "image.affine_transform": lambda _: {"transform": np.float32([[0.9, 0.1, 2, -0.1, 0.9, 3, 0, 0]])},
    "image.compute_homography_matrix image.perspective_transform": lambda _: {
        "start_points": CORNERS,
        "end_points": CORNERS * 0.9 + 1,
    },
    "image.crop_images": by_position(lambda d: (d.pictures(), 2, 2, 2, 2)),
    "image.pad_images": by_position(lambda d: (d.pictures(), 2, 2, 2, 2)),
    "image.extract_patches": lambda _: {"size": 4},
    "image.extract_patches_3d": lambda d: {"volumes": d.images()[..., None], "size": 2},
    "image.reconstruct_patches": lambda d: {"patches": d.images(48), "size": (4, 4)},
    "image.map_coordinates": lambda d: {"coordinates": d.uniform(0, d.n - 1, 2, d.n, d.n), "order": 1},
    "image.resize": lambda d: {"size": (d.n * 3 // 4, d.n * 3 // 4)},
    "image.scale_and_translate": by_position(
        lambda d: (d.normal(), (d.n, d.n), np.float32([1.2, 1.2]), np.float32([1, 1]), (0, 1), "linear")
    ),
    "image.ssim": by_position(lambda d: (d.pictures(), d.pictures())),
    "take gather": lambda d: {"indices": d.integers(d.n, d.n)},
    "take_along_axis": lambda d: {"indices": d.integers(d.n)},
    "get_item": lambda _: {"key": slice(None, None, 2)},
    "scatter": lambda d: {"indices": d.integers(d.n, d.n * d.n // 4, 2), "values": d.normal(d.n * d.n // 4)},
    "scatter_update": lambda d: {
        "indices": np.arange(0, d.n, 2, np.int32)[:, None],
        "updates": d.normal(d.n // 2, d.n),
    },
    "slice": lambda d: {"start_indices": (1, 1), "shape": (d.n - 2, d.n - 2)},
    "slice_update": lambda d: {"start_indices": (1, 1), "updates": d.normal(d.n // 2, d.n // 2)},
    "split array_split hsplit vsplit": lambda _: {"indices_or_sections": 4},
    "dsplit": lambda d: {"x": d.images(), "indices_or_sections": 4},
    "stack": lambda d: {"x": [d.normal(), d.normal()]},
    "unstack": lambda d: {"x": d.normal(4, 4, d.n * d.n // 16)},
    "cholesky cholesky_inverse det eig eigh inv logdet lu_factor matrix_rank pinv qr slogdet svd": lambda d: {
        "x": d.matrix()
    },
    "matrix_power": lambda d: {"x": d.matrix(), "n": 5},
    "lstsq solve solve_triangular": by_position(lambda d: (d.matrix(), d.matrix())),
    "batch_normalization": by_position(lambda d: (d.normal(), d.normal(d.n), d.uniform(1, 2, d.n), -1)),
    "moments:rows": lambda _: {"axes": [1]},
    "moments": lambda _: {"axes": [0]},
    "depth_to_space space_to_depth": lambda d: {"x": d.images()},
    "unfold": lambda d: {"x": d.normal(4, 16, d.n // 8, d.n // 8), "kernel_size": 2},
    "fold": by_position(lambda d: (d.normal(4, 64, (d.n // 16) ** 2), (d.n // 8, d.n // 8), 2), stride=2),
    "matmul:by_vector": lambda d: {"x2": d.normal(d.n)},
    "matmul:of_vector": lambda d: {"x1": d.normal(d.n)},
    "matmul:tiny batch_dot": by_position(lambda d: tuple(d.normal(d.n * d.n // 16, 4, 4) for _ in range(2))),
    "cross": by_position(lambda d: tuple(d.normal(d.n * d.n // 4, 3) for _ in range(2))),
    "einsum": by_position(lambda d: ("bqhd,bkhd->bhqk", *(d.normal(2, d.n // 4, 8, 32) for _ in range(2)))),
    "kron": by_position(lambda d: (d.normal(d.n // 8, d.n // 8), d.normal(8, 8))),
    "random.beta": lambda _: {"alpha": 2.0, "beta": 3.0},
    "random.binomial": lambda _: {"counts": 20.0, "probabilities": 0.3},
    "random.categorical": lambda _: {"num_samples": 1},
    "random.dropout": lambda _: {"rate": 0.3},
    "random.gamma": lambda _: {"alpha": 2.0},
    "random.randint": lambda _: {"minval": 0, "maxval": 1000},
    "pad": lambda _: {"pad_width": ((2, 2), (2, 2))},
    "pad:reflect": lambda _: {"pad_width": ((2, 2), (2, 2)), "mode": "reflect"},
    "rearrange": lambda _: {"pattern": "a b -> b a"},
    "roll": lambda _: {"shift": 5},
    "tile": lambda _: {"repeats": (2, 2)},
    "rnn.simple": recurrent(1),
    "rnn.gru": recurrent(3),
    "rnn.lstm": recurrent(4),
    "rnn.conv_lstm": by_position(
        lambda d: (d.images(4)[None], d.normal(3, 3, 4, 16), d.normal(3, 3, 4, 16)), padding="same"
    ),
    "bincount": lambda d: {"x": d.integers(d.n, d.n * d.n)},
    "one_hot": lambda d: {"x": d.integers(d.n, d.n), "num_classes": d.n},
    "multi_hot:rows": lambda d: {"inputs": d.integers(d.n, d.n, 8), "num_classes": d.n},
    "segment_sum segment_max segment_min segment_prod": lambda d: {
        "data": d.normal(d.n * d.n // 8, 8),
        "segment_ids": d.integers(d.n, d.n * d.n // 8),
        "num_segments": d.n,
    },
    "broadcast_to": lambda d: {"x": d.normal(d.n)},
    "moveaxis swapaxes": by_position(lambda d: (d.normal(), 0, 1)),
    "permute_dimensions": lambda d: {"x": d.images(), "pattern": (0, 3, 1, 2)},
    "reshape": lambda _: {"newshape": (-1, 4)},
    "unravel_index": lambda d: {"indices": d.integers(d.n * d.n)},
    "extract_sequences": lambda _: {"sequence_length": 32, "sequence_stride": 16},
    "fft fft2 ifft2": lambda d: {"x": (d.normal(), d.normal())},
    "irfft": lambda d: {"x": (d.normal(d.n, d.n // 2 + 1), d.normal(d.n, d.n // 2 + 1))},
    "stft": by_position(lambda d: (d.flat(), 256, 128, 256)),
    "istft": by_position(lambda d: (tuple(d.normal(d.n * d.n // 256, 129) for _ in range(2)), 256, 128, 256)),
    "argpartition": lambda _: {"kth": 10},
    "top_k": lambda _: {"k": 10},
    "sort:flat argsort:flat median:flat": lambda d: {"x": d.flat()},
    "in_top_k": lambda d: {"targets": d.integers(d.n, d.n), "k": 5},
    "isin": by_position(lambda d: (d.integers(10000), d.integers(10000, d.n))),
    "unique": lambda d: {"x": d.integers(10000)},
    "searchsorted": lambda d: {"sorted_sequence": np.sort(d.normal(d.n)), "values": d.flat()},
    "digitize": lambda d: {"bins": np.sort(d.normal(16))},
    "cdist": by_position(lambda d: (d.normal(d.n, 16), d.normal(d.n, 16))),
    "correlate": by_position(lambda d: (d.flat(), d.normal(16))),
    "psnr": lambda _: {"max_val": 1.0},
    "standardize_text tokenize": lambda d: {"x": words(d)},
    "count_tokens index_in": lambda d: {"x": words(d), "vocabulary": np.unique(words(d))},
    "hash_bucket": lambda d: {"x": words(d), "num_bins": 100},
    "hash_crossing": lambda d: {"xs": [words(d), words(d)], "num_bins": 100},
}
# These have only their variants.
WITHOUT_PLAIN_CASE = {"multi_hot"}


def arguments_of(op: str) -> dict[str, Arguments]:
    """By variant. The plain one has the empty name."""
    found: dict[str, Arguments] = {} if op in WITHOUT_PLAIN_CASE else {"": lambda _: {}}
    for names, arguments in TABLE.items():
        for name, _, variant in (name.partition(":") for name in names.split()):
            if name == op:
                found[variant] = arguments
    return found
