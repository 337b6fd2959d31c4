"""Writes this folder's keras3_* files, with Keras 3.16 on TensorFlow."""

import keras
import numpy as np
import tensorflow as tf
from keras import Input, Model, Sequential, layers
from record import FOLDER, draw, randomize, record, steps


def record_with_training(file: str, model: Model, x: np.ndarray) -> None:
    model.save(FOLDER / file)
    record(file, model, x, **steps(keras.saving.load_model(FOLDER / file), keras.optimizers.SGD(0.1), x))


def side_by_side(shape: tuple[int | None, ...], branches: list[layers.Layer]) -> Model:
    x = Input(shape)
    return Model(x, [branch(x) for branch in branches])


class Flat(keras.regularizers.Regularizer):
    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(x)

    def get_config(self) -> dict[str, object]:
        return {}


class Small(keras.constraints.Constraint):
    def __call__(self, w: tf.Tensor) -> tf.Tensor:
        return w / 2


functions = [keras.ops.gelu, keras.ops.leaky_relu, keras.ops.exp, tf.nn.gelu, tf.nn.leaky_relu, tf.nn.log_softmax]
functions += [tf.nn.softmax, tf.nn.swish, tf.nn.relu6, tf.nn.elu, tf.nn.softplus, tf.sigmoid, tf.tanh, tf.identity]
for file in "keras3_activations.keras", "keras3_activations.h5":
    record(file, side_by_side((8,), [layers.Activation(function) for function in functions]), 3 * draw(4, 8))

plain = """AugMix AutoContrast CutMix MixUp RandAugment RandomElasticTransform RandomErasing RandomFlip
    RandomColorJitter RandomGaussianBlur RandomGrayscale RandomInvert RandomPerspective RandomShear Solarization"""
with_factor = """RandomBrightness RandomColorDegeneration RandomContrast RandomHue RandomRotation RandomSaturation
    RandomSharpness RandomZoom"""
augmentations = [getattr(layers, name)() for name in plain.split()]
augmentations += [getattr(layers, name)(0.3) for name in with_factor.split()]
augmentations += [
    layers.RandomPosterization(4),
    layers.RandomTranslation(0.2, 0.2),
    layers.RandomCrop(3, 3),
]
record("keras3_augmentation.keras", side_by_side((4, 4, 3), augmentations), 100 + 30 * draw(2, 4, 4, 3))
record("keras3_mosaic.keras", side_by_side((4, 4, 3), [layers.Mosaic()]), draw(4, 4, 4, 3))

crops = [layers.CenterCrop(*size) for size in [(3, 4), (9, 4), (4, 12), (11, 13)]]
record("keras3_crop.keras", side_by_side((6, 7, 2), crops), draw(2, 6, 7, 2))
# Keras knows the size when it predicts, and then gives the same.
side_by_side((None, None, 2), crops).save(FOLDER / "keras3_crop_any_size.keras")
(FOLDER / "keras3_crop_any_size.keras.npz").write_bytes((FOLDER / "keras3_crop.keras.npz").read_bytes())

for file in "keras3_lora.keras", "keras3_lora.h5":
    adapted = [
        layers.Embedding(5, 4),
        layers.Conv1D(3, 2),
        layers.EinsumDense("abc,cd->abd", (None, 4), bias_axes="d"),
        layers.Dense(2),
    ]
    model = Sequential([Input((3,), dtype="int32"), *adapted])
    for layer in adapted:
        layer.enable_lora(2, lora_alpha=1)
    randomize(model)
    record_with_training(file, model, np.array([[0, 1, 4], [3, 2, 2]], "int32"))

for file in "keras3_pipeline.keras", "keras3_pipeline.h5":
    pipeline = layers.Pipeline([layers.Rescaling(0.5), layers.RandomFlip(), layers.Dense(3)])
    model = Sequential([Input((2, 2, 3)), pipeline, Sequential([layers.Dense(3)]), layers.Pipeline([layers.Dense(3)])])
    model(draw(1, 2, 2, 3))
    randomize(model)
    record(file, model, draw(2, 2, 2, 3))

renorm = layers.BatchNormalization(momentum=0.7, renorm=True, renorm_clipping={"rmax": 1.5, "rmin": 0.9, "dmax": 0.4})
model = Sequential([Input((3,)), layers.Dense(4), renorm])
randomize(model)
record_with_training("keras3_renorm.keras", model, draw(6, 3))

for name, option in {"regularizer": Flat(), "constraint": Small()}.items():
    model = Sequential([Input((3,)), layers.Dense(2, **{f"kernel_{name}": option})])
    record(f"keras3_custom_{name}.keras", model, draw(2, 3))

shared, inner, outer = layers.Dense(3), Input((3,)), Input((3,))
model = Model(outer, Model(inner, layers.Dense(3)(shared(inner)))(shared(outer)))
randomize(model)
record("keras3_shared_with_nested.keras", model, draw(2, 3))

# The second call reads the averages that the first has just assigned.
shared, x = layers.BatchNormalization(momentum=0.2), Input((3,))
model = Model(x, shared(shared(layers.Dense(3)(x)) * 3, training=False))
randomize(model)
record_with_training("keras3_shared_averages.keras", model, draw(6, 3))

scale = [1.0, 2.0, 3.0]
record(
    "keras3_rescaling_last.keras",
    Sequential([Input((3, 3, 3)), layers.Rescaling(scale), layers.MaxPooling2D(1)]),
    draw(2, 3, 3, 3),
)
keras.config.set_image_data_format("channels_first")
record("keras3_rescaling_by_shape.keras", Sequential([Input((3, 2, 4)), layers.Rescaling(scale)]), draw(2, 3, 2, 4))
record(
    "keras3_rescaling_by_layers.keras",
    Sequential([Input((3, 3, 3)), layers.Rescaling(scale), layers.MaxPooling2D(1)]),
    draw(2, 3, 3, 3),
)
record("ambiguous_rescaling.keras", Sequential([Input((3, 3, 3)), layers.Rescaling(scale)]), draw(2, 3, 3, 3))
