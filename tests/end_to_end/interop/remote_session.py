"""A session on a real server, through nothing but the generated messages."""

import grpc
from google.protobuf import message_factory
from google.protobuf.message import Message
from tensord.v1 import model_service_pb2, object_service_pb2, session_service_pb2, tensor_service_pb2

DEADLINE_SECONDS = 120
METHODS = {
    method.name: method
    for messages in (model_service_pb2, object_service_pb2, session_service_pb2, tensor_service_pb2)
    for service in messages.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class RemoteSession:
    def __init__(self, address: str, session: str) -> None:
        self.address = address
        self.session = session
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        self._channel = grpc.insecure_channel(address, options=options)
        self.call("CreateSession")

    def close(self) -> None:
        self.call("DeleteSession")
        self._channel.close()

    def call(self, name: str, /, **fields: object) -> Message:
        return self.stream(name, {"session": self.session, **fields})[0]

    def stream(self, name: str, /, *requests: dict[str, object]) -> list[Message]:
        """On the wire, every kind of call is a two-way stream."""
        method = METHODS[name]
        request, response = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        path = f"/{method.containing_service.full_name}/{name}"
        rpc = self._channel.stream_stream(path, request.SerializeToString, response.FromString)
        return list(rpc((request(**fields) for fields in requests), timeout=DEADLINE_SECONDS))
