"""The client of tensord, which is the Keras backend as a gRPC service. Begin with `connect`."""

from tensord import initializers, ops, v1
from tensord._checkpoints import Checkpoint, FrozenSaver, LoadStatus, frozen_saver
from tensord._client import Client, Session, connect, get_session
from tensord._credentials import Credentials
from tensord._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
)
from tensord._function import Function
from tensord._holder import Holder
from tensord._keras_config import KerasObject
from tensord._layers import Layer
from tensord._models import Model
from tensord._objects import Object, capture_dependencies
from tensord._options import call_options
from tensord._private_client import connect_from_environment, start_server
from tensord._progress import Progress
from tensord._retry import RetryPolicy
from tensord._tensor import Tensor, TensorList, Variable
from tensord._traced import Signature
from tensord._training import FitProgress, History
from tensord._values import SparseArray

__version__ = "0.1.0"

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "CancelledError",
    "Checkpoint",
    "Client",
    "Credentials",
    "DataLossError",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "FitProgress",
    "FrozenSaver",
    "Function",
    "History",
    "Holder",
    "InvalidArgumentError",
    "KerasObject",
    "Layer",
    "LoadStatus",
    "Model",
    "NotFoundError",
    "Object",
    "PermissionDeniedError",
    "Progress",
    "ResourceExhaustedError",
    "RetryPolicy",
    "Session",
    "Signature",
    "SparseArray",
    "Tensor",
    "TensorList",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "Variable",
    "call_options",
    "capture_dependencies",
    "connect",
    "connect_from_environment",
    "frozen_saver",
    "get_session",
    "initializers",
    "ops",
    "start_server",
    "v1",
]
