"""Checks that TensorFlow restores what tensord saves, and the reverse. tensorflow.sh runs it."""

import json
import os
import tempfile
import unittest
from pathlib import Path

import keras
import models
import numpy as np
import tensorflow as tf
from remote import Remote, bits_of, slots_of
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

import tensord

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def make(maker: models.Maker, seed: int) -> tf.Module:
    return maker(np.random.default_rng(seed))


def everything_in(root: tf.Module) -> list[object]:
    """In the order of Remote.build."""
    objects = tf.train.TrackableView(root).descendants()
    return objects + [slot for *_, slot in slots_of(objects)]


def values_in(root: tf.Module) -> list[object]:
    return [bits_of(v) for v in everything_in(root) if isinstance(v, (tf.Variable, keras.Variable))]


def saved_values(prefix: Path | str) -> dict[str, object]:
    """What TensorFlow reads under each key of a dtype that tensord has."""
    reader = tf.train.load_checkpoint(str(prefix))

    def contents(key: str, dtype: tf.DType) -> object:
        value = np.asarray(reader.get_tensor(key))
        return dtype, value.shape, value.tolist() if dtype == tf.string else value.tobytes()

    types = reader.get_variable_to_dtype_map()
    return {key: contents(key, dtype) for key, dtype in types.items() if key != GRAPH_KEY and not dtype.is_complex}


def saved_graph(prefix: Path | str) -> TrackableObjectGraph:
    return TrackableObjectGraph.FromString(tf.train.load_checkpoint(str(prefix)).get_tensor(GRAPH_KEY))


def outline(prefix: str) -> list[tuple]:
    """The saved objects, in order and with their numbers."""
    return [
        (
            [(child.local_name, child.node_id) for child in node.children],
            [(attribute.name, attribute.checkpoint_key) for attribute in node.attributes],
            [(slot.slot_name, slot.slot_variable_node_id) for slot in node.slot_variables],
            node.has_checkpoint_values.value,
        )
        for node in saved_graph(prefix).nodes
    ]


class Checkpoints(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        client = self.enterContext(tensord.Client(os.environ["TENSORD_SERVER"]))
        self.server = Remote(self.enterContext(client.create_session()))

    def write_with_tensorflow(self, model: tf.Module, name: str, **options: object) -> str:
        prefix = str(self.folder / f"{name}-tensorflow")
        return tf.train.Checkpoint(model=model).write(prefix, tf.train.CheckpointOptions(**options))

    def write_with_tensord(self, root: str, *flags: str) -> str:
        return self.server.checkpoint("save", root, self.folder / root, *flags)["prefix"]

    def build(self, model: tf.Module, root: str) -> list[str]:
        """Makes the like of `Checkpoint(model=model)` under the name `root`."""
        names = self.server.build(model)
        self.server.session.name_object(self.server.session.checkpoint(model=names[0]), root)
        return names

    def assert_tensorflow_restores(self, prefix: str, maker: models.Maker, expected: tf.Module) -> None:
        model = make(maker, seed=2)
        self.assertFalse(values_in(model) == values_in(expected))
        tf.train.Checkpoint(model=model).read(prefix).assert_consumed()
        self.assertTrue(values_in(model) == values_in(expected))

    def assert_tensord_holds(self, names: list[str], expected: tf.Module) -> None:
        for name, trackable in zip(names, everything_in(expected), strict=True):
            if isinstance(trackable, tf.Variable):
                self.assertTrue(self.server.value(name) == bits_of(trackable), name)

    def test_tensorflow_restores_objects_built_through_the_api(self) -> None:
        for maker in models.MODELS:
            with self.subTest(name := maker.__name__):
                model = make(maker, seed=1)
                self.build(model, name)
                prefix = self.write_with_tensord(name)
                self.assert_tensorflow_restores(prefix, maker, model)
                self.assertEqual(outline(prefix), outline(self.write_with_tensorflow(model, name)))

    def test_tensord_restores_into_objects_built_through_the_api(self) -> None:
        for maker in models.MODELS:
            with self.subTest(name := maker.__name__):
                names = self.build(make(maker, seed=2), name)
                model = make(maker, seed=1)
                self.server.checkpoint("restore", self.write_with_tensorflow(model, name), "--as", name)
                self.assert_tensord_holds(names, model)

    def test_checkpoints_come_back_through_tensord(self) -> None:
        for maker in [*models.MODELS, models.keras_model]:
            with self.subTest(name := maker.__name__):
                model = make(maker, seed=1)
                original = self.write_with_tensorflow(model, name)
                self.server.checkpoint("restore", original, "--as", name)
                prefix = self.write_with_tensord(name)
                self.assertTrue(saved_values(prefix) == saved_values(original))
                self.assertEqual(saved_graph(prefix), saved_graph(original))
                self.assert_tensorflow_restores(prefix, maker, model)

    def test_recorded_checkpoints_come_back_through_tensord(self) -> None:
        indexes = sorted(Path("tests/data/checkpoints").rglob("*.index"))
        self.assertTrue(indexes)
        for number, index in enumerate(indexes):
            with self.subTest(index.stem):
                original = index.with_suffix("")
                name_based = json.loads(index.with_suffix(".json").read_text())["objects"] is None
                self.server.checkpoint("restore", original, "--as", f"m{number}")
                prefix = self.write_with_tensord(f"m{number}", "--drop-unsupported", *["--name-based"] * name_based)
                self.assertEqual(saved_values(prefix), saved_values(original))

    def test_tensord_reads_shards_and_slices(self) -> None:
        def large(random: np.random.Generator) -> tf.Module:
            sizes = [(20_000,), (3, 9000), (150, 170), (2, 300, 41)]
            return models.module(tensors=[models.variable(random, *shape) for shape in sizes])

        model = make(large, seed=1)
        policy = tf.train.experimental.MaxShardSizePolicy(30_000)
        original = self.write_with_tensorflow(model, "large", experimental_sharding_callback=policy)
        self.assertGreater(len(list(self.folder.glob("*.data-*"))), 8)
        self.server.checkpoint("restore", original, "--as", "large")
        self.assert_tensorflow_restores(self.write_with_tensord("large"), large, model)

    def test_tensord_reads_partitioned_variables_by_name(self) -> None:
        values = np.random.default_rng(1).normal(size=(70, 200)).astype("float32")
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            initializer = tf.compat.v1.constant_initializer(0)
            for axis in range(2):
                partitioner = tf.compat.v1.fixed_size_partitioner(3, axis)
                parts = tf.compat.v1.get_variable(
                    f"w{axis}", values.shape, initializer=initializer, partitioner=partitioner
                )
                session.run([part.assign(x) for part, x in zip(parts, np.array_split(values, 3, axis), strict=True)])
            prefix = tf.compat.v1.train.Saver().save(session, str(self.folder / "old"), write_meta_graph=False)
        self.server.checkpoint("restore", prefix, "--as", "old")
        for axis in range(2):
            self.assertTrue(self.server.value(f"old['w{axis}']") == bits_of(tf.constant(values)))

    def test_both_take_turns_at_a_managed_folder(self) -> None:
        model = make(models.dense, seed=1)
        self.build(model, "ckpt")
        for _ in range(3):
            self.write_with_tensord("ckpt", "--keep=2")
        self.assertEqual(tf.train.latest_checkpoint(str(self.folder)), str(self.folder / "ckpt-3"))

        restored = make(models.dense, seed=2)
        checkpoint = tf.train.Checkpoint(model=restored)
        manager = tf.train.CheckpointManager(checkpoint, str(self.folder), max_to_keep=2)
        self.assertEqual(manager.checkpoints, [str(self.folder / name) for name in ("ckpt-2", "ckpt-3")])
        checkpoint.restore(manager.latest_checkpoint).assert_consumed()
        self.assertEqual(values_in(restored), values_in(model))
        restored.bias.assign_add(tf.ones(4))
        self.assertEqual(manager.save(), str(self.folder / "ckpt-4"))

        self.server.checkpoint("restore", self.folder, "--as", "ckpt")
        self.assertEqual(self.server.value("ckpt['model']['bias']"), bits_of(restored.bias))
        self.write_with_tensord("ckpt", "--keep=2")
        self.assertEqual(sorted(path.stem for path in self.folder.glob("*.index")), ["ckpt-4", "ckpt-5"])
        self.assertEqual(tf.train.latest_checkpoint(str(self.folder)), str(self.folder / "ckpt-5"))

        self.server.session["ckpt"].save(self.folder / "ckpt", max_to_keep=2)  # The Python package's turn.
        manager = tf.train.CheckpointManager(checkpoint, str(self.folder), max_to_keep=2)
        self.assertEqual(manager.checkpoints, [str(self.folder / name) for name in ("ckpt-5", "ckpt-6")])
        checkpoint.restore(manager.latest_checkpoint).assert_consumed()


if __name__ == "__main__":
    unittest.main()
