"""The vocabulary's matrix decompositions, signals, images and sequence losses."""

import numpy as np
from draw import FLOAT32, NUMBERS, Draw
from vocabulary import ALWAYS, IMAGES, MATRICES, NEVER, OFF_GRID, WITH_AXES, define


def well_conditioned(d: Draw, square: bool) -> str:
    """A corner of x, tamed, on a diagonal that keeps its singular values apart and its rows in their order."""
    rows, columns = (min(size, 4) for size in d.shape)
    if square:
        rows = columns = min(rows, columns)
    diagonal = np.eye(rows, columns, dtype="float32") * np.arange(1, columns + 1, dtype="float32")
    return f"(tanh({d.x}[:{rows}, :{columns}]) * 0.125 + {d.feed(diagonal)})"


def decomposition(d: Draw, op: str) -> str:
    """Where a factor's signs are free, its magnitudes are compared."""
    a = well_conditioned(d, square=op not in ("qr", "svd", "pinv", "matrix_rank", "lstsq"))
    return {
        "qr": f"abs(qr({a})[{d.pick(0, 1)}])",
        "svd": d.pick(f"svd({a}, compute_uv=False)", f"abs(svd({a}, full_matrices=False)[{d.pick(0, 2)}])"),
        "eigh": f"abs(eigh({a} + transpose({a}))[{d.pick(0, 1)}])",
        "lstsq": f"lstsq({a}, {d.new((min(d.shape[0], 4), 2))})",
        "lu_factor": f"lu_factor({a})[{d.pick(0, 1)}]",
        "slogdet": f"slogdet({a})[{d.pick(0, 1)}]",
        "logdet": f"logdet({a} + transpose({a}))",
        "matrix_power": f"matrix_power({a}, {d.between(-2, 3)})",
        "cholesky_inverse": d.pick(f"cholesky_inverse(tril({a}))", f"cholesky_inverse(triu({a}), upper=True)"),
    }.get(op, f"{op}({a})")


define("qr", FLOAT32, (2,), ALWAYS, decomposition, differentiable=False)  # JAX has none for a wide matrix.
define("svd eigh lstsq pinv lu_factor matrix_rank", FLOAT32, (2,), ALWAYS, decomposition)
define("slogdet logdet matrix_power cholesky_inverse", FLOAT32, (2,), ALWAYS, decomposition)


def fourier(d: Draw, op: str) -> str:
    # A transform's error grows with its length, and so the result is scaled down.
    length = d.pick(None, d.between(2, 2 * d.shape[-1] + 1))
    if op == "rfft":
        return f"(rfft({d.x}, {length})[{d.pick(0, 1)}] / 8)"
    pair = f"({d.x}, {d.new(d.shape)})"
    return f"irfft({pair}, {length or 4})" if op == "irfft" else f"({op}({pair})[{d.pick(0, 1)}] / 8)"


def framed(d: Draw, op: str) -> str:
    signal = f"concatenate([{d.x}, {d.new(d.resized(-1, 12))}], -1)"
    length = d.between(4, 8)
    frames = f"{length}, {d.between(1, length // 2)}"
    if op == "extract_sequences":
        return f"{op}({signal}, {frames})"
    options = f"{frames}, {d.pick(length, 8)}, window='{d.pick('hann', 'hamming')}'"
    if op == "stft":
        return f"stft({signal}, {options}, center={d.flag()})[{d.pick(0, 1)}]"
    return f"istft(stft({signal}, {options}), {options})"


define("fft rfft irfft", FLOAT32, WITH_AXES, ALWAYS, fourier)
define("fft2 ifft2", FLOAT32, MATRICES, ALWAYS, fourier)
define("extract_sequences", NUMBERS, (1, 2, 3), NEVER, framed)
define("stft istft", FLOAT32, (1, 2), ALWAYS, framed)


def adaptive_pool(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {tuple(d.between(1, size) for size in d.shape[1:-1]) if d.rank > 3 else 1})"


def blocks(d: Draw, op: str) -> str:
    repeats = (1, 1, 1, 4) if op == "depth_to_space" else (1, 2, 2, 1)
    return f"{op}(tile({d.x}, {repeats}) * {d.new(tuple(map(int, np.multiply(d.shape, repeats))))}, 2)"


def folding(d: Draw, op: str) -> str:
    window = tuple(d.between(1, min(size, 3)) for size in d.shape[2:])
    options = f"{window}, padding={d.pick(0, 1)}, stride={d.pick(1, 2)}"
    columns = f"unfold({d.x}, {options})"
    return columns if op == "unfold" else f"fold({columns}, {d.shape[2:]}, {options})"


def ctc(d: Draw, op: str) -> str:
    batch, steps, classes = d.shape
    logits = f"concatenate([{d.x}, {d.new((batch, steps, 2))}], -1)"
    lengths = d.integers((batch,), (steps + 1) // 2, steps)
    if op == "ctc_decode":
        return f"{op}({logits}, {lengths})[{d.pick(0, 1)}]"
    most = max(steps // 4, 1)
    return f"{op}({d.integers((batch, most), 1, classes + 1)}, {logits}, {d.integers((batch,), 1, most)}, {lengths})"


define("adaptive_average_pool", FLOAT32, IMAGES, ALWAYS, adaptive_pool)
define("adaptive_max_pool", FLOAT32, IMAGES, NEVER, adaptive_pool)
define("depth_to_space space_to_depth", FLOAT32, (4,), OFF_GRID, blocks)
define("fold unfold", FLOAT32, (4,), OFF_GRID, folding)
define("ctc_loss", FLOAT32, (3,), ALWAYS, ctc)
define("ctc_decode", FLOAT32, (3,), ALWAYS, ctc, differentiable=False)
define("psnr", FLOAT32, WITH_AXES, ALWAYS, lambda d, op: f"{op}({d.x}, {d.new(d.shape)} + 0.125, 4.0)")


def colours(d: Draw, op: str) -> str:
    return f"{op}(sigmoid(concatenate([{d.x}[..., :1], {d.new(d.resized(-1, 2))}], -1)))"


def margins(d: Draw, op: str) -> str:
    height, width = d.shape[-3:-1]
    most = (2, 2) if op == "image.pad_images" else ((height - 1) // 2, (width - 1) // 2)
    return f"{op}({d.x}, {', '.join(str(d.between(0, size)) for size in most * 2)})"


def patches(d: Draw, op: str) -> str:
    size = tuple(d.between(1, min(size, 3)) for size in d.shape[1:-1])
    if op == "image.reconstruct_patches":
        return f"{op}(image.extract_patches({d.x}, {size}, padding='same'), {size}, {d.shape[1:-1]}, padding='same')"
    return f"{op}({d.x}, {size}, strides={d.pick(None, 1, 2)}, padding='{d.pick('valid', 'same')}')"


def resampled(d: Draw, op: str) -> str:
    """Coordinates are odd multiples of 1/16 or so, and never halfway between two pixels."""
    fill = f"fill_mode='{d.pick('constant', 'nearest', 'wrap', 'mirror', 'reflect')}', fill_value={d.pick(0, 1.5)}"
    if op == "image.map_coordinates":
        return f"{op}({d.x}, {d.integers((d.rank, 7), -12, 40)} / 4 + 0.0625, {d.pick(0, 1)}, {fill})"
    rows = [[d.pick(1, 0.75), d.pick(0, 0.25), 0.0625, d.pick(0, -0.5), 1.25, -1.1875, 0, 0] for _ in range(d.shape[0])]
    return f"{op}({d.x}, array({rows}), '{d.pick('nearest', 'bilinear')}', {fill})"


def perspective(d: Draw, op: str) -> str:
    corners = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0], [4.0, 4.0]]
    moved = [[coordinate + d.between(-2, 2) / 4 + 0.0625 for coordinate in corner] for corner in corners]
    return f"({op}({d.x}, array({[corners] * d.shape[0]}), array({[moved] * d.shape[0]})) / 16)"


def scale_and_translate(d: Draw, op: str) -> str:
    shape = (d.shape[0], *d.several(2, 2, 7), d.shape[3])
    scale, translation = ([d.pick(*choices) for _ in range(2)] for choices in ((0.5, 1.25, 2.0), (-0.75, 0.0, 0.375)))
    method = d.pick("linear", "cubic", "lanczos3")
    return f"{op}({d.x}, {shape}, array({scale}), array({translation}), (1, 2), '{method}', antialias={d.flag()})"


def blur(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {(d.pick(1, 3, 5), d.pick(3, 5))}, {(d.pick(0.5, 1.0), d.pick(1.0, 2.0))})"


def ssim(d: Draw, op: str) -> str:
    return f"{op}(sigmoid({d.x}), sigmoid({d.new(d.shape)}), filter_size={min(3, *d.shape[1:3])})"


define("image.rgb_to_grayscale image.rgb_to_hsv image.hsv_to_rgb", FLOAT32, (3, 4), ALWAYS, colours)
define("image.pad_images image.crop_images", NUMBERS, (3, 4), NEVER, margins)
define("image.extract_patches image.reconstruct_patches", FLOAT32, (4,), OFF_GRID, patches)
define("image.extract_patches_3d", FLOAT32, (5,), OFF_GRID, patches)
define("image.map_coordinates", FLOAT32, (1, 2, 3), ALWAYS, resampled)
define("image.affine_transform", FLOAT32, (4,), ALWAYS, resampled)
define("image.perspective_transform", FLOAT32, (4,), ALWAYS, perspective)
define("image.scale_and_translate", FLOAT32, (4,), ALWAYS, scale_and_translate)
define("image.gaussian_blur", FLOAT32, (3, 4), ALWAYS, blur)
define("image.sobel_edges", FLOAT32, (4,), OFF_GRID, lambda d, op: f"{op}({d.x})")
define("image.ssim", FLOAT32, (4,), ALWAYS, ssim)
