"""Models go from Keras to a real server and back, and both train them alike."""

import json
import logging
import os
import unittest
import warnings
from pathlib import Path

import keras
import numpy as np
from keras import applications, layers, losses, metrics, optimizers
from remote_model import Arrays, RemoteModel
from variants import VARIANTS

import tensord

MODELS = Path("tests/data/models")
FAMILIES = [
    *("ConvNeXtTiny", "DenseNet121", "EfficientNetB0", "EfficientNetV2B0", "InceptionResNetV2", "InceptionV3"),
    *("MobileNet", "MobileNetV2", "MobileNetV3Small", "NASNetMobile", "ResNet50", "ResNet50V2", "VGG16", "Xception"),
]
UNLIKE_KERAS_3 = {"keras2_translation"}  # It merges masks, which Keras 3 does differently.
UNLIKE_KERAS_3_16 = {"parallel_attention"}  # Its masks are passed otherwise there.
BATCH = 4
STEPS = 5


def predict(model: keras.Model, x: Arrays) -> Arrays:
    outputs = model(keras.tree.pack_sequence_as(model.input, x) if len(x) > 1 else x[0], training=False)
    return [keras.ops.convert_to_numpy(output) for output in keras.tree.flatten(outputs)]


class ModelTest(unittest.TestCase):
    def setUp(self) -> None:
        client = self.enterContext(tensord.Client(os.environ["TENSORD_SERVER"], timeout=120))
        self.session = self.enterContext(client.create_session())
        self.random = np.random.default_rng(0)
        keras.utils.set_random_seed(0)

    def inputs_for(self, model: keras.Model) -> Arrays:
        """Tokens have padding anywhere, but no row is all padding."""
        arrays = []
        for spec in model.inputs:
            shape = (BATCH, *(size or STEPS for size in spec.shape[1:]))
            if spec.dtype.startswith("int"):
                tokens = self.random.integers(0, 4, shape)
                tokens[:, 1] = 1
                arrays.append(tokens.astype(spec.dtype))
            else:
                arrays.append(self.random.standard_normal(shape).astype(spec.dtype))
        return arrays

    def randomized(self, model: keras.Model) -> keras.Model:
        for weight in model.weights:
            if weight.dtype.startswith("float"):
                lowest = 0.5 if "variance" in weight.name else -1
                weight.assign(self.random.uniform(lowest, 1, weight.shape))
        for layer in model.layers:
            if isinstance(layer, layers.Normalization):
                layer.finalize_state()
        return model

    def assert_same(self, got: Arrays, want: Arrays, tolerance: float = 1e-4) -> None:
        self.assertEqual([(array.dtype, array.shape) for array in got], [(array.dtype, array.shape) for array in want])
        for place, (ours, theirs) in enumerate(zip(got, want, strict=True)):
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance / 10, err_msg=f"output {place}")

    def assert_trains_alike(self, model: keras.Model, remote: RemoteModel, *batch: Arrays) -> None:
        unwrapped = [arrays[0] if len(arrays) == 1 else arrays for arrays in batch]
        for step in range(3):
            model.reset_metrics()
            want = model.train_on_batch(*unwrapped, return_dict=True)
            got = remote.train_on_batch(*batch)
            for name in want if len(batch[1]) == 1 else ["loss"]:
                np.testing.assert_allclose(got[name], want[name], 1e-4, 1e-5, err_msg=f"{name} in step {step}")
        self.assert_same(remote.predict(batch[0]), predict(model, batch[0]), 1e-3)


class Layers(ModelTest):
    """For Keras 3.15 on JAX, which also has channels_first."""

    def test_variants_predict_train_and_return_alike(self) -> None:
        for name, build in VARIANTS.items():
            with self.subTest(name):
                model = self.randomized(build())
                x = self.inputs_for(model)
                want = predict(model, x)
                remote = RemoteModel.of(self.session, model)
                self.assertEqual(remote.count_params(), model.count_params())
                self.assertEqual(len(remote.trainable_weights), len(model.trainable_weights))
                self.assertEqual([w.shape for w in remote.weights], [tuple(w.shape) for w in model.weights])
                self.assert_same(remote.predict(x), want)
                if name in UNLIKE_KERAS_3_16:
                    self.assertRaisesRegex(tensord.Error, "3.15 and 3.16 differ", remote.to_keras)
                else:
                    self.assert_same(predict(remote.to_keras(), x), want)
                if model.trainable_weights and all(output.dtype == "float32" for output in want):
                    model.compile(optimizers.SGD(0.01), ["mse"] * len(want), run_eagerly=True)
                    y = [self.random.standard_normal(output.shape, "float32") for output in want]
                    self.assert_trains_alike(model, RemoteModel.of(self.session, model), x, y)

    def test_h5_files_list_frozen_weights_last(self) -> None:
        names = "partly_frozen", "masks_in_a_sequential", "cells", "attention", "parallel_attention", "dense_options"
        for name in names:
            with self.subTest(name):
                model = self.randomized(VARIANTS[name]())
                x = self.inputs_for(model)
                want = predict(model, x)  # Only a call builds an activation that is a layer.
                self.assert_same(RemoteModel.of(self.session, model, ".h5").predict(x), want)

    def test_keras_opens_a_model_that_was_made_on_the_server(self) -> None:
        s = self.session
        tokens, extra = s.placeholder((None, None), "int32"), s.placeholder((None, 4))
        dense = [s.layer("Dense", units=4, bias_initializer="normal") for _ in range(5)]
        inner = s.model(extra, dense[4](extra) * tensord.ops.arange(4.0))
        stack = s.sequential([dense[3]])
        rows = s.layer("Embedding", input_dim=4, output_dim=4, mask_zero=True)(tokens)
        attended = s.layer("MultiHeadAttention", num_heads=2, key_dim=2)(rows, rows)
        read = s.layer("Bidirectional", layer=tensord.KerasObject("GRU", units=2))(s.layer("Add")([rows, attended]))
        outputs = [dense[0](dense[1](extra)) + dense[2](read)[:, ::-1], inner(stack(dense[0](read))), inner(extra)]

        remote = RemoteModel(s.model([tokens, extra], outputs))
        model = remote.to_keras()
        x = self.inputs_for(model)
        self.assert_same(predict(model, x), remote.predict(x))


class Exchange(ModelTest):
    """For the newest Keras."""

    def test_one_of_each_family_of_applications(self) -> None:
        for family in FAMILIES:
            with self.subTest(family):
                keras.backend.clear_session()
                # A smaller image leaves an Inception one pixel, whose statistics magnify even Keras's own rounding.
                shape = (160, 160, 3) if family.startswith("Inception") else (96, 96, 3)
                options = {"weights": None, "input_shape": shape, "classes": 10, "classifier_activation": None}
                model = getattr(applications, family)(**options)
                x = [self.random.uniform(0, 255, (BATCH, *shape)).astype("float32")]
                # Without this input's statistics, an untrained network's output hardly depends on its input.
                for layer in model.layers:
                    if isinstance(layer, layers.BatchNormalization):
                        layer.momentum = 0.0
                    elif type(layer).__name__ == "LayerScale":
                        layer.gamma.assign(np.full(layer.gamma.shape, 0.5))
                model(x[0], training=True)

                remote = RemoteModel.of(self.session, model)
                [got], [want] = remote.predict(x), predict(model, x)
                self.assertEqual(remote.count_params(), model.count_params())
                spread = np.abs(want - want.mean(axis=0)).max()
                self.assertGreater(spread, 0.01 * np.abs(want).max())
                np.testing.assert_allclose(got, want, 0, 2e-3 * spread)

    def test_keras_opens_each_recorded_model_from_our_file(self) -> None:
        for file in sorted([*MODELS.glob("*.keras"), *MODELS.glob("*.h5"), *MODELS.glob("more/*.h5")]):
            record = json.loads(file.with_suffix(".json").read_text())
            with self.subTest(file.name):
                remote = RemoteModel.load(self.session, file)
                if file.stem in UNLIKE_KERAS_3:
                    self.assertRaisesRegex(tensord.Error, "Keras 3 would give other answers", remote.to_keras)
                    continue
                model = remote.to_keras()
                given = [record["inputs"][spec.name] for spec in keras.tree.flatten(model.inputs)]
                x, want = (
                    [np.array(value["values"], value["dtype"]).reshape(value["shape"]) for value in values]
                    for values in (given, record["expect"])
                )
                self.assert_same(predict(model, x), want, record["rtol"])

    def test_keras_opens_each_quantized_model_from_our_file(self) -> None:
        for file in sorted(MODELS.glob("quantized/*.npz")):
            with self.subTest(file.stem):
                record = np.load(file)
                try:
                    model = RemoteModel.load(self.session, file.with_suffix(".keras")).to_keras()
                except tensord.FailedPreconditionError:
                    continue  # The Python package's tests say which those are.
                for place, output in enumerate(predict(model, [record["x"], record["tokens"]])):
                    want = record[f"y{place}"]
                    tolerance = 2**-6 if "bfloat16" in file.stem else 1e-5
                    np.testing.assert_allclose(output.astype("float32"), want, 0, tolerance * np.abs(want).max())

    def test_keras_opens_a_fine_tuned_model_and_trains_on_alike(self) -> None:
        digits = np.load(MODELS / "digits-train.npz")
        x, y = [digits["x"][:64]], [digits["y"][:64]]
        remote = RemoteModel.load(self.session, MODELS / "digits.keras")
        before = remote.predict(x)
        remote.layers[0].trainable = False
        remote.compile(optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
        for _ in range(10):
            remote.train_on_batch(x, [(y[0] + 1) % 10])

        model = remote.to_keras()
        self.assertGreater(np.abs(remote.predict(x)[0] - before[0]).max(), 0.5)
        self.assert_same(predict(model, x), remote.predict(x))
        self.assertFalse(model.layers[0].trainable)
        self.assertEqual(int(model.optimizer.iterations), 10)
        self.assertGreater(np.abs(model.optimizer.variables[-1]).max(), 0)

    def test_optimizers_step_alike_and_resume_in_keras(self) -> None:
        for optimizer in (
            optimizers.SGD(0.1, clipvalue=0.05),
            optimizers.SGD(0.1, 0.9, nesterov=True, weight_decay=0.1),
            optimizers.Adam(0.05, amsgrad=True, clipnorm=0.1),
            optimizers.AdamW(0.05, global_clipnorm=0.1, loss_scale_factor=128.0),
            optimizers.RMSprop(0.01, momentum=0.5, centered=True),
        ):
            with self.subTest(json.dumps(optimizer.get_config())):
                model = keras.Sequential([keras.Input((3,)), layers.Dense(4, "tanh"), layers.Dense(2)])
                model.compile(optimizer, "mse", run_eagerly=True)
                x, y = self.inputs_for(model), [self.random.standard_normal((BATCH, 2), "float32")]
                model.train_on_batch(x[0], y[0])
                remote = RemoteModel.of(self.session, model)
                self.assert_trains_alike(model, remote, x, y)
                self.assert_trains_alike(remote.to_keras(), remote, x, y)

    def test_losses_and_metrics_agree(self) -> None:
        classes = np.array([0, 2, 1, 2], "int32")
        one_hot = np.eye(3, dtype="float32")[classes]
        numbers = self.random.uniform(0, 2, (BATCH, 3)).astype("float32")
        regression = ["mae", "mape", "msle", "log_cosh", "poisson", "huber", losses.CosineSimilarity()]
        cases = [
            *((loss, "softplus", numbers, ["mse", metrics.RootMeanSquaredError()]) for loss in regression),
            *((loss, "tanh", one_hot, ["hinge"]) for loss in ("hinge", "squared_hinge", "categorical_hinge")),
            (losses.MeanSquaredError("sum"), None, numbers, [metrics.CosineSimilarity()]),
            (losses.MeanSquaredError("mean_with_sample_weight"), None, numbers, []),
            ("kl_divergence", "softmax", one_hot, ["accuracy", metrics.TopKCategoricalAccuracy(2)]),
            (losses.CategoricalCrossentropy(label_smoothing=0.2), "softmax", one_hot, ["categorical_accuracy"]),
            (losses.BinaryCrossentropy(True, 0.1), None, one_hot, [metrics.BinaryAccuracy(threshold=0)]),
            ("binary_crossentropy", "sigmoid", one_hot, [metrics.Precision(name="p"), metrics.Recall(name="r")]),
            (losses.SparseCategoricalCrossentropy(ignore_class=1), "softmax", classes, ["acc"]),
            (losses.SparseCategoricalCrossentropy(label_smoothing=0.2), "softmax", classes, []),
            ("crossentropy", "softmax", classes[:, None], [metrics.SparseTopKCategoricalAccuracy(2)]),
        ]
        for loss, activation, y, measures in cases:
            with self.subTest(str(loss)):
                model = keras.Sequential([keras.Input((3,)), layers.Dense(3, activation)])
                remote = RemoteModel.of(self.session, model)
                model.compile(optimizers.SGD(1e-3, clipnorm=10.0), loss, metrics=measures, run_eagerly=True)
                remote.compile(model.optimizer, loss, metrics=measures)
                batch = self.inputs_for(model), [y], [np.array([1, 0.5, 0, 2], "float32")]
                self.assert_trains_alike(model, remote, *batch)
                returned = remote.to_keras()
                returned.run_eagerly = True
                self.assert_trains_alike(returned, remote, *batch)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    unittest.main(warnings="ignore")
