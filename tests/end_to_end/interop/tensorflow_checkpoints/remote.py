"""A session on the server: objects are built through the API, and checkpoints move through tensorctl."""

import json
import subprocess

import numpy as np
import tensorflow as tf
from remote_session import DEADLINE_SECONDS, RemoteSession
from tensord.v1.tensor_pb2 import Tensor


def to_tensor(variable: tf.Variable) -> Tensor:
    value = np.asarray(variable.numpy())
    return Tensor(dtype=value.dtype.name, shape=value.shape, data=value.tobytes())


def kind_of(trackable: object) -> str:
    if isinstance(trackable, list):
        return "OBJECT_KIND_LIST"
    return "OBJECT_KIND_DICT" if isinstance(trackable, dict) else "OBJECT_KIND_PLAIN"


def slots_of(objects: list[object]) -> list[tuple[object, tf.Variable, str, tf.Variable]]:
    """Each optimizer among the objects, with a variable, the name of a slot, and that slot."""
    return [
        (optimizer, variable, name, slot)
        for optimizer in objects
        if isinstance(optimizer, tf.compat.v1.train.Optimizer)
        for name in optimizer.get_slot_names()
        for variable in objects
        if isinstance(variable, tf.Variable) and (slot := optimizer.get_slot(variable, name)) is not None
    ]


class Remote(RemoteSession):
    def checkpoint(self, *arguments: object) -> dict:
        """Runs `tensorctl checkpoint`, and gives its response."""
        tensorctl = ["build/bin/tensorctl", f"--server={self.address}", f"--session={self.session}", "--json"]
        command = [*tensorctl, "checkpoint", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, timeout=DEADLINE_SECONDS))

    def value(self, expression: str) -> Tensor:
        return self.call("Eval", outputs=[expression], raw=True).values[0]

    def build(self, root: tf.Module) -> list[str]:
        """Makes the like of each object and slot, and gives their names in that order."""
        objects = tf.train.TrackableView(root).descendants()
        names = {id(trackable): self._create(trackable) for trackable in objects}
        for parent in objects:
            for edge, child in tf.train.TrackableView.children(parent).items():
                self.call("Attach", parent=names[id(parent)], name=edge, child=names[id(child)])
        for optimizer, variable, name, slot in slots_of(objects):
            owners = {"optimizer": names[id(optimizer)], "variable": names[id(variable)]}
            added = self.call("AddSlot", **owners, name=name, initial={"value": to_tensor(slot)}, keep_as="")
            names[id(slot)] = added.variable.expression
        return list(names.values())

    def _create(self, trackable: object) -> str:
        if isinstance(trackable, tf.Variable):
            return self.call("CreateVariable", value=to_tensor(trackable)).tensor.name
        return self.call("CreateObject", kind=kind_of(trackable)).object.expression
