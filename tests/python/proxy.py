"""Stands between a client and a real server, to record the calls and to break those that a test names."""

import collections
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc


def lose_answer(after=0):
    """The server does all the work, but the client gets only so many responses."""

    def fault(responses, context):
        yield from list(responses())[:after]
        context.abort(grpc.StatusCode.UNAVAILABLE, "cut off")

    return fault


def overloaded(_, context):
    context.set_trailing_metadata([("grpc-retry-pushback-ms", "10")])
    context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "overloaded")


def silent(_, context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()
    return iter(())


class Proxy(grpc.GenericRpcHandler):
    def __init__(self, address):
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(address, options)
        self._server = grpc.server(ThreadPoolExecutor(8), [self], options=options)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self.calls = []
        """The name and the metadata of each."""
        self.faults = collections.defaultdict(list)
        """For each RPC, what happens to its next calls."""

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop(0).wait()
        self._channel.close()

    def names(self):
        return [name for name, _ in self.calls]

    def service(self, details):
        name = details.method.rpartition("/")[2]

        def relay(requests, context):
            def responses():
                try:
                    yield from self._channel.stream_stream(details.method)(iter(list(requests)))
                except grpc.RpcError as failure:
                    context.abort(failure.code(), failure.details())

            if name != "Check":
                self.calls.append((name, dict(details.invocation_metadata)))
            return self.faults[name].pop(0)(responses, context) if self.faults[name] else responses()

        return grpc.stream_stream_rpc_method_handler(relay)
