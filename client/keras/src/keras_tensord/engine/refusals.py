"""Keras leaves some checks of arguments to its backends, and all of them name the fault in the same words."""

import re

import tensord
from keras_tensord.engine.lazy import without_place

# By what the server says, which follows them with the details.
_KERAS_WORDS = {
    r"axis \S+ is out of range": "The axis is out of bounds",
    r"constant_values must be None": "Argument `constant_values` can only be provided when `mode == 'constant'`",
    r"coordinates has shape": (
        "Invalid coordinates: expected at least rank 2, and the first size must be the same as the rank of `inputs`"
    ),
    r"^(binary|categorical)_crossentropy: target has": "`target` and `output` must have the same shape",
    r"ctc_decode: strategy must be": "Invalid strategy",
    r"fft_length is \d+, but must be at least": "`fft_length` must equal or exceed `sequence_length`",
    r"images is \w+, but must be a float": "Invalid images dtype: expected float dtype.",
    r"must be one image of rank 3": "Invalid images rank: expected rank 3 or 4",
    r"qr: mode must be": "Expected one of {'reduced', 'complete'}.",
    r"rgb_to_grayscale: .* channels": "Invalid channel size: expected 3 (RGB) or 1 (Grayscale).",
    r"start_points and end_points have": "Invalid start_points shape: expected four points, as in end_points",
    r"affine_transform: transform has shape": "Invalid transform rank: expected rank 1 or 2, with rows of 8",
    r"window must be a name": "The shape of `window` must be equal to (sequence_length,)",
    r"window must be one of": "If a string is passed to `window`, it must name a known one",
}


def as_keras_says(error: tensord.InvalidArgumentError) -> Exception:
    refusal = without_place(error)
    if re.match(r"stft: x is \w+, but must be a float", str(refusal)):
        return TypeError(f"Expected `float32` or `float64` ({refusal})")
    for pattern, words in _KERAS_WORDS.items():
        if re.search(pattern, str(refusal)):
            return type(refusal)(f"{words} ({refusal})")
    return refusal
