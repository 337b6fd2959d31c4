"""The text file `checkpoint`, in which TensorFlow lists a folder's numbered checkpoints."""

import functools
import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from tensord._errors import DataLossError
from tensord._local_files import Draft

STATE_FILE_NAME = "checkpoint"

_SCHEMA = """
name: "checkpoint_state.proto" syntax: "proto3"
message_type {
  name: "CheckpointState"
  field { number: 1 name: "model_checkpoint_path" type: TYPE_BYTES label: LABEL_OPTIONAL }
  field { number: 2 name: "all_model_checkpoint_paths" type: TYPE_BYTES label: LABEL_REPEATED }
  field { number: 3 name: "all_model_checkpoint_timestamps" type: TYPE_DOUBLE label: LABEL_REPEATED }
  field { number: 4 name: "last_preserved_timestamp" type: TYPE_DOUBLE label: LABEL_OPTIONAL }
}"""


@dataclass
class CheckpointState:
    latest: str = ""
    kept: list[tuple[str, float]] = field(default_factory=list)
    """Paths with the times of their saves, oldest first."""
    last_preserved_time: float = 0.0


@functools.cache
def _message_class() -> Any:
    """In a pool of its own, so that a program can also import TensorFlow's."""
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()).SerializeToString())
    descriptor = pool.FindMessageTypeByName("CheckpointState")
    factories: Any = message_factory
    if hasattr(factories, "GetMessageClass"):
        return factories.GetMessageClass(descriptor)
    return factories.MessageFactory(pool).GetPrototype(descriptor)  # Before protobuf 4.22.


def read_state(folder: Path) -> CheckpointState:
    path = folder / STATE_FILE_NAME
    if not path.exists():
        return CheckpointState()
    try:
        message = text_format.Parse(path.read_bytes(), _message_class()())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise DataLossError(f"{path} is not a checkpoint state file ({error}); mend or remove it") from None
    times = itertools.chain(message.all_model_checkpoint_timestamps, itertools.repeat(0.0))
    kept = list(zip(map(os.fsdecode, message.all_model_checkpoint_paths), times, strict=False))
    return CheckpointState(os.fsdecode(message.model_checkpoint_path), kept, message.last_preserved_timestamp)


def write_state(folder: Path, state: CheckpointState) -> None:
    message = _message_class()(
        model_checkpoint_path=os.fsencode(state.latest),
        all_model_checkpoint_paths=[os.fsencode(path) for path, _ in state.kept],
        all_model_checkpoint_timestamps=[time for _, time in state.kept],
        last_preserved_timestamp=state.last_preserved_time,
    )
    with Draft(folder / STATE_FILE_NAME) as draft:
        draft.fill([text_format.MessageToString(message).encode()])
        draft.commit()
