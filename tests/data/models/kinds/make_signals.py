"""Writes this folder's *_conv_lstm, *_spectrograms and *_numeric_ops, with Keras 3.16, tf-keras 2.22 and SciPy."""

from types import ModuleType

import keras
import numpy as np
import tf_keras
from keras import Input, Model, layers, ops
from record import FOLDER, answers, draw, random


def record(package: ModuleType, files: list[str], model: Model, *inputs: np.ndarray) -> None:
    """With what it predicts after three steps towards zero."""
    recorded = answers(model, *inputs)
    for file in files:
        model.save(str(FOLDER / file))
    if model.trainable_weights:
        model.compile(package.optimizers.SGD(0.1), ["mse"] * len(model.outputs))
        targets = [np.zeros_like(y) for name, y in recorded.items() if name.startswith("y")]
        for _ in range(3):
            model.train_on_batch(list(inputs), targets)
        recorded |= {name.replace("y", "t"): y for name, y in answers(model, *inputs).items() if name.startswith("y")}
    for file in files:
        np.savez_compressed(FOLDER / f"{file}.npz", **recorded)


def record_conv_lstms(package: ModuleType, stem: str) -> None:
    kinds = package.layers
    lines, frames, volumes = (package.Input(shape) for shape in [(None, 6, 2), (3, 5, 4, 2), (2, 3, 3, 3, 1)])
    mask = package.Input((3,), dtype="bool")
    sequence, h, c = kinds.ConvLSTM2D(2, (3, 2), strides=2, padding="same", return_sequences=True, return_state=True)(
        frames
    )
    outputs = [
        kinds.ConvLSTM2D(2, 1, go_backwards=True, activation="relu")(sequence, initial_state=[h, c]),
        kinds.Flatten()(kinds.ConvLSTM2D(2, 2, return_sequences=True, kernel_regularizer="l2")(frames, mask=mask)),
        kinds.Bidirectional(kinds.ConvLSTM1D(2, 2, dilation_rate=2, return_sequences=True))(lines),
        kinds.ConvLSTM3D(1, 2, use_bias=False, recurrent_activation="hard_sigmoid")(volumes),
    ]
    if package is keras:  # Keras 2 has no such convolution on a CPU.
        outputs.append(kinds.ConvLSTM2D(3, 2, data_format="channels_first", return_sequences=True)(frames))
    model = package.Model([lines, frames, volumes, mask], outputs)
    model.set_weights([random.uniform(-0.6, 0.6, w.shape) for w in model.get_weights()])
    inputs = draw(2, 4, 6, 2), draw(2, 3, 5, 4, 2), draw(2, 2, 3, 3, 3, 1), np.array([[0, 1, 0], [1, 0, 1]], bool)
    record(package, [f"{stem}.keras", f"{stem}.h5"], model, *inputs)


record_conv_lstms(keras, "keras3_conv_lstm")
record_conv_lstms(tf_keras, "keras2_conv_lstm")

sound, stereo = Input((None,)), Input((24, 2))
louder = layers.Flatten()(layers.Conv1D(1, 3)(stereo))
mels = {"fft_length": 16, "sequence_stride": 5, "num_mel_bins": 4}
outputs = [
    layers.MelSpectrogram(**mels, sequence_length=12, top_db=15.0, ref_power=2.0, sampling_rate=8000)(sound),
    layers.MelSpectrogram(**mels, power_to_db=False, mag_exp=1.0, window="hamming", max_freq=3000.0)(louder),
    *(layers.STFTSpectrogram(mode, 8)(stereo) for mode in ["log", "magnitude", "psd", "real", "imag", "stft"]),
    layers.STFTSpectrogram("stft", 6, 2, 8, "hamming", True, "spectrum", "same", True)(stereo),
    layers.STFTSpectrogram("psd", 2, window="tukey", padding="same", data_format="channels_first")(stereo),
]
angles = layers.STFTSpectrogram("angle", 8, window="hamming", trainable=False)(stereo)
model = Model([sound, stereo], [*outputs, ops.cos(angles)])
record(keras, ["keras3_spectrograms.keras", "keras3_spectrograms.h5"], model, draw(2, 30), draw(2, 24, 2))

matrices, images, numbers = Input((4, 4)), Input((4, 4, 3)), Input((8,))
pair = matrices, ops.cos(matrices)
image = ops.image
corners = np.array([[0, 0], [3, 0], [3, 3], [0, 3]], "float32")
points = ops.reshape(numbers, (-1, 4, 2)) * 0.1
outputs = [
    *ops.qr(matrices, "complete"),
    *ops.slogdet(matrices),
    *ops.fft(pair),
    *ops.ifft2(ops.fft2(pair)),
    ops.svd(matrices, compute_uv=False),
    ops.eigh(matrices + ops.swapaxes(matrices, 1, 2))[0],
    ops.logdet(matrices @ ops.swapaxes(matrices, 1, 2) + np.eye(4, dtype="float32")),
    ops.pinv(matrices, 0.2),
    ops.matrix_power(matrices, 2),
    ops.matrix_rank(matrices),
    ops.irfft(ops.rfft(numbers, 6)),
    ops.istft(ops.stft(numbers, 4, 1, 4), 4, 1, 4)[:, 1:],  # TensorFlow alone fades the first sample.
    ops.extract_sequences(numbers, 3, 2),
    image.hsv_to_rgb(image.rgb_to_hsv(ops.abs(images))),
    image.rgb_to_grayscale(images),
    image.sobel_edges(images)[:, 1:-1, 1:-1],  # The backends differ at the edges.
    image.gaussian_blur(images),
    image.reconstruct_patches(image.extract_patches(images, 2, 1), 2, strides=1),
    image.crop_images(image.pad_images(images, 1, 2, 0, 1), 0, 1, target_height=3, target_width=4),
    image.affine_transform(images, numbers * 0.05 + np.array([1, 0, 0, 0, 1, 0, 0, 0], "float32")),
    image.perspective_transform(images, points + corners, -points + corners),
    image.ssim(images, ops.sin(images), filter_size=3),
]
model = Model([matrices, images, numbers], outputs)
record(keras, ["keras3_numeric_ops.keras"], model, draw(2, 4, 4), draw(2, 4, 4, 3), draw(2, 8))
