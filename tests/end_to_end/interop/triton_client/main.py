"""Checks a running tensord, whose --model-dir has digits/3/model.keras, with tritonclient."""

import json
import os
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import tritonclient.grpc as triton
from google.protobuf import descriptor_pb2
from tritonclient.utils import InferenceServerException

import tensord

ADDRESS = os.environ["TENSORD_SERVER"]
MODELS = Path("tests/data/models")


def fields_of(messages: Iterable[descriptor_pb2.DescriptorProto], scope: str = "") -> Iterator[tuple[object, ...]]:
    for message in messages:
        path = f"{scope}.{message.name}"
        yield from (
            (path, field.name, field.number, field.label, field.type, field.type_name) for field in message.field
        )
        yield from fields_of(message.nested_type, path)


class TritonClient(unittest.TestCase):
    def setUp(self) -> None:
        self.client = self.enterContext(triton.InferenceServerClient(ADDRESS))
        with np.load(MODELS / "digits-test.npz") as digits:
            self.labels = digits["y"]
            self.image = triton.InferInput("image", list(digits["x"].shape), "FP32")
            self.image.set_data_from_numpy(digits["x"])

    def check_digits(self, name: str, version: str, headers: dict[str, str]) -> None:
        self.assertTrue(self.client.is_model_ready(name, headers=headers))
        metadata = self.client.get_model_metadata(name, headers=headers)
        self.assertEqual(list(metadata.versions), [version])
        self.assertEqual(
            [(tensor.name, tensor.datatype, list(tensor.shape)) for tensor in (*metadata.inputs, *metadata.outputs)],
            [("image", "FP32", [-1, 8, 8, 1]), ("digit", "FP32", [-1, 10])],
        )

        outputs = [triton.InferRequestedOutput("digit")]
        result = self.client.infer(name, [self.image], outputs=outputs, request_id="all", priority=1, headers=headers)
        self.assertEqual((result.get_response().id, result.get_response().model_version), ("all", version))
        predictions = result.as_numpy("digit").argmax(axis=1)
        self.assertEqual(((predictions == self.labels).sum(), len(self.labels)), (357, 360))
        self.assertEqual(predictions.tolist(), json.loads((MODELS / "digits.json").read_text())["test_predictions"])

    def test_server(self) -> None:
        self.assertTrue(self.client.is_server_live())
        self.assertTrue(self.client.is_server_ready())
        self.assertEqual(self.client.get_server_metadata().name, "tensord")

    def test_model_of_the_folder(self) -> None:
        self.check_digits("digits", "3", {})

    def test_model_of_a_session(self) -> None:
        client = self.enterContext(tensord.Client(ADDRESS))
        self.enterContext(client.create_session("mine")).load_model(MODELS / "digits.keras", "digits")
        self.check_digits("digits", "1", {"tensord-session": "mine"})

    def test_errors(self) -> None:
        self.assertFalse(self.client.is_model_ready("digit"))
        with self.assertRaisesRegex(InferenceServerException, "NOT_FOUND.*did you mean 'digits'"):
            self.client.infer("digit", [self.image])
        with self.assertRaisesRegex(InferenceServerException, "INVALID_ARGUMENT.*classification"):
            self.client.infer("digits", [self.image], outputs=[triton.InferRequestedOutput("digit", class_count=3)])

    def test_messages_are_the_clients(self) -> None:
        ours = descriptor_pb2.FileDescriptorSet.FromString(Path(os.environ["TENSORD_DESCRIPTORS"]).read_bytes()).file[0]
        theirs = descriptor_pb2.FileDescriptorProto.FromString(triton.service_pb2.DESCRIPTOR.serialized_pb)
        names = {message.name for message in ours.message_type}
        shared = [message for message in theirs.message_type if message.name in names]
        self.assertEqual(set(fields_of(ours.message_type)), set(fields_of(shared)))


if __name__ == "__main__":
    unittest.main()
