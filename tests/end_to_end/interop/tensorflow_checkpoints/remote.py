"""A session on the server: objects are built through the Python package, and checkpoints move through tensorctl."""

import json
import subprocess

import numpy as np
import tensorflow as tf

import tensord

DEADLINE_SECONDS = 120
Bits = tuple[str, tuple[int, ...], bytes]


def bits_of(variable: tf.Variable) -> Bits:
    value = np.asarray(variable.numpy())
    return value.dtype.name, value.shape, value.tobytes()


def kind_of(trackable: object) -> str:
    if isinstance(trackable, list):
        return "list"
    return "dict" if isinstance(trackable, dict) else "object"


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


class Remote:
    def __init__(self, session: tensord.Session) -> None:
        self.session = session

    def checkpoint(self, *arguments: object) -> dict:
        """Runs `tensorctl checkpoint`, and gives its response."""
        place = [f"--server={self.session.client.address}", f"--session={self.session.name}"]
        command = ["build/bin/tensorctl", *place, "--json", "checkpoint", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, timeout=DEADLINE_SECONDS))

    def value(self, path: str) -> Bits:
        variable = self.session[path]
        return variable.dtype, variable.shape, variable.numpy().astype(variable.dtype).tobytes()

    def build(self, root: tf.Module) -> list[str]:
        """Makes the like of each object and slot, and gives their paths in that order."""
        objects = tf.train.TrackableView(root).descendants()
        likes = {id(trackable): self._create(trackable) for trackable in objects}
        for parent in objects:
            for edge, child in tf.train.TrackableView.children(parent).items():
                likes[id(parent)].attach(edge, likes[id(child)])
        for optimizer, variable, name, slot in slots_of(objects):
            likes[id(slot)] = likes[id(optimizer)].add_slot(likes[id(variable)], name, slot.numpy())
        return [like.name for like in likes.values()]

    def _create(self, trackable: object) -> tensord.Object | tensord.Variable:
        if isinstance(trackable, tf.Variable):
            return self.session.variable(trackable.numpy())
        return self.session.object(kind=kind_of(trackable))
