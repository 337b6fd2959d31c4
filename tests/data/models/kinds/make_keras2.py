"""Writes this folder's keras2_* files, with tf-keras 2.22."""

import numpy as np
import tensorflow as tf
import tf_keras as keras
from record import FOLDER, answers, draw, randomize, record, steps
from tf_keras import Input, Model, Sequential, layers
from tf_keras.src.layers.rnn.cudnn_gru import CuDNNGRU
from tf_keras.src.layers.rnn.cudnn_lstm import CuDNNLSTM

v1 = tf.compat.v1


def plain_ops(x: tf.Tensor) -> list[tf.Tensor]:
    """Those that Keras 3 has nodes for."""
    row = x[:, 0, 0]
    unary = "abs atan ceil cos erf exp expm1 floor log_sigmoid negative round sigmoid sign sin softplus square tanh"
    return [
        *(getattr(tf.math, name)(row) for name in unary.split()),
        *(getattr(tf.nn, name)(row) for name in ["elu", "gelu", "leaky_relu", "log_softmax", "relu6", "selu", "silu"]),
        *(getattr(tf, f"reduce_{name}")(x, axis=[1, 2]) for name in ["logsumexp", "max", "mean", "min", "sum"]),
        tf.nn.softmax(row, axis=None),
        tf.nn.gelu(row, approximate=True),
        tf.math.rsqrt(1 + row**2) / 2 - tf.math.divide_no_nan(row, tf.nn.relu(row)),
        (1 - row) % 0.7 + row // 0.3,
        tf.where((row > 0) & ~(row >= 1), row, -1.0) + tf.cast(tf.equal(tf.sign(row), 1), "float32"),
        tf.clip_by_value(row, -0.5, 0.5) * [1.0, 2.0, 3.0, 4.0],
        tf.nn.bias_add(row, [1.0, 2.0, 3.0, 4.0]),
        tf.math.reduce_std(x, axis=-1, keepdims=True),
        x[:, 0] @ tf.transpose(x[:, 1], [0, 2, 1]),
        tf.pad(row, [[0, 0], [1, 2]]),
        tf.tile(row, [1, 2]),
        tf.repeat(row, 2, axis=1),
        tf.reverse(row, [1]),
        tf.roll(row, 1, 1),
        tf.cumsum(row, axis=1),
        tf.stack([row], 1),
        tf.concat(tf.unstack(x[:, 0], axis=1)[::-1], -1),
        tf.squeeze(tf.expand_dims(row, 1), [1]),
        tf.math.top_k(row, 2)[0],
        tf.zeros_like(row) + tf.ones_like(row) + tf.stop_gradient(tf.identity(row)),
        x[:, ::-2, None, 1:, ..., 0],
    ]


def other_ops(x: tf.Tensor) -> list[tf.Tensor]:
    row, plane = x[:, 0, 0], x[:, 0]
    shape = tf.shape(x)
    best = tf.argmax(plane, -1)
    return [
        layers.Dense(2)(tf.reshape(x, [shape[0], shape[1], shape[2] * shape[3]])),
        layers.Dense(2)(tf.reshape(x, tf.concat([shape[:2], [24]], 0))),
        tf.matmul(plane, plane, transpose_b=True),
        tf.matmul(plane, plane, adjoint_a=True),
        *tf.split(row, 2, axis=1),
        *tf.split(plane, [1, -1, 2], 1),
        tf.pad(row, [[0, 0], [1, 2]], "REFLECT"),
        tf.pad(row, [[0, 0], [1, 2]], constant_values=3.0),
        tf.gather(plane, [2, 0], axis=1),
        tf.gather(plane, best, batch_dims=1),
        tf.gather(plane, best, axis=2, batch_dims=2),
        tf.one_hot(best, 3),
        tf.one_hot(best, 4, 2.0, -1.0, axis=1),
        tf.argmin(x, 1, output_type="int32"),
        tf.slice(plane, [0, 1, 1], [-1, 2, -1]),
        x[:, : shape[1] // 2, 0],
        tf.math.l2_normalize(row, 1, epsilon=4.0),
        tf.norm(plane, axis=-1),
        tf.norm(row, 1, axis=1, keepdims=True),
        tf.math.squared_difference(row, 1.0) + tf.add_n([row, row, row]),
        tf.linalg.band_part(plane, 1, 0),
        tf.linalg.matrix_transpose(plane),
        row + tf.cast(tf.range(shape[3]), "float32") + tf.fill([shape[0], 1], 2.0) + tf.ones([shape[0], 4]),
        tf.broadcast_to(row[:, :1], tf.shape(row)),
        v1.where(row[:, 0] > 0, row, -row),
        tf.nn.depth_to_space(x, 2),
        tf.nn.space_to_depth(x, 2),
        tf.image.resize(x, (7, 5)),
        tf.image.resize(x, shape[1:3] * 2, "nearest"),
        v1.image.resize_bilinear(x, (7, 5)),
        v1.image.resize_bilinear(x, (7, 5), align_corners=True),
        v1.image.resize_nearest_neighbor(x, (7, 5)),
        v1.image.resize_nearest_neighbor(x, (7, 5), align_corners=True),
    ]


def record_ops(prefix: str) -> None:
    for ops in plain_ops, other_ops:
        x = Input((4, 6, 4))
        record(f"{prefix}_{ops.__name__}.h5", Model(x, ops(x)), draw(3, 4, 6, 4))


def recurrent(lstm: type, gru: type) -> Model:
    inner = Sequential([Input((3, 4)), gru(3, return_sequences=True, go_backwards=True)])
    both = layers.Bidirectional(lstm(2, return_sequences=True))
    return Sequential([Input((3, 5)), both, inner, layers.Reshape((1, 3, 3)), layers.TimeDistributed(lstm(4))])


record_ops("keras2_functions")

x = Input((5, 7, 2))
methods = ["area", "gaussian", "mitchellcubic"]
resizings = [layers.Resizing(*size, method) for method in methods for size in [(2, 3), (5, 11)]]
resizings += [layers.UpSampling2D(interpolation="area"), layers.RandomCrop(3, 3), layers.CenterCrop(8, 4)]
resizings += [layers.RandomHeight(0.2), layers.RandomWidth(0.2)]
record("keras2_resizing.h5", Model(x, [layer(x) for layer in resizings]), draw(2, 5, 7, 2))

x = Input((8,))
functions = [tf.nn.softmax, tf.nn.log_softmax, tf.nn.leaky_relu, tf.nn.gelu, tf.nn.relu6, tf.nn.swish]
for file in "keras2_activations.h5", "keras2_activations.keras":
    record(file, Model(x, [layers.Activation(function)(x) for function in functions]), 3 * draw(2, 8))

norms = [{}, {"axis": [1, 3]}, {"renorm": True}]
model = Sequential([Input((2, 2, 3)), *(layers.BatchNormalization(momentum=0.6, **options) for options in norms)])
model.set_weights([np.abs(draw(*weight.shape)) + 0.5 for weight in model.get_weights()])
model.save(FOLDER / "keras2_batchnorm.h5")
images = draw(2, 2, 2, 3)
trained = steps(keras.models.load_model(FOLDER / "keras2_batchnorm.h5"), keras.optimizers.SGD(0.1), images)
record("keras2_batchnorm.h5", model, images, **trained)

x, label = Input((3,)), Input((1,))
shared = layers.Dense(3)
extra = shared(layers.Lambda(lambda t: t * 2)(x))
model = Model([x, label], layers.Dense(2)(shared(x)))
model.add_loss(tf.reduce_mean(tf.math.lgamma(layers.Dense(1)(extra)) - label))
record("keras2_added_loss.h5", model, draw(2, 3), draw(2, 1))

# CuDNN's layers need a GPU, so the answers are those of the plain layers into which Keras loads their weights.
model = recurrent(CuDNNLSTM, CuDNNGRU)
randomize(model)
model.save(FOLDER / "keras2_cudnn.h5")
model = recurrent(layers.LSTM, layers.GRU)
model.load_weights(FOLDER / "keras2_cudnn.h5")
np.savez_compressed(FOLDER / "keras2_cudnn.h5.npz", **answers(model, draw(2, 3, 5)))

# Without eager execution, Keras 2 still keeps raw ops, as it always did up to TensorFlow 2.3.
v1.disable_eager_execution()
record_ops("keras2_raw")
