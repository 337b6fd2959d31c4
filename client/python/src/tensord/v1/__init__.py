"""The messages of the gRPC API, as protoc makes them from proto/tensord/v1."""

from tensord.v1.checkpoint_service_pb2 import *
from tensord.v1.file_service_pb2 import *
from tensord.v1.model_service_pb2 import *
from tensord.v1.node_pb2 import *
from tensord.v1.object_service_pb2 import *
from tensord.v1.session_service_pb2 import *
from tensord.v1.tensor_pb2 import *
from tensord.v1.tensor_service_pb2 import *
