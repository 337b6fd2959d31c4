"""Calls through HAProxy, with the configuration that the manifests give it."""

import re
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from grpc import StatusCode
from shipped_proxy import TOKEN, page, serve_behind_proxy
from support import eventually

import tensord
from tensord.v1 import tensor_service_pb2 as messages
from tensord.v1.tensor_pb2 import Tensor

MIB = 1 << 20
PATIENCE = 60
TENSORS = "/tensord.v1.TensorService/"
AUTHORIZED = [("authorization", f"Bearer {TOKEN}")]


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    flags = ["--max-tenant-calls=16", "--max-tenant-streams=16", "--max-message-size=16MiB", "--memory-limit=256MiB"]
    with serve_behind_proxy(tmp_path_factory.mktemp("proxy"), *flags) as running:
        yield running


@pytest.fixture
def channel(proxied):
    with proxied.channel() as connection:
        yield connection
    eventually(lambda: metric(proxied, "calls_in_flight") == metric(proxied, "streams_in_flight") == 0)


def metric(proxied, name):
    return float(re.search(rf"^tensord_{name} (\S+)$", page(proxied.metrics, "/metrics"), re.MULTILINE)[1])


def feeding(size):
    feed = Tensor(dtype="uint8", shape=[size], data=bytes(size))
    return messages.EvalRequest(outputs=["x[0]"], feeds={"x": feed}).SerializeToString()


def open_stream(channel, path, requests, metadata):
    """The client sends the requests, and then neither more nor their end."""
    ended = threading.Event()

    def send():
        yield from requests
        ended.wait()

    call = channel.stream_stream(path)(send(), metadata=metadata, timeout=PATIENCE)
    call.add_done_callback(lambda _: ended.set())
    return call


def endings(channel, path, requests, metadata=()):
    """Of several calls whose clients finish sending, and several whose clients do not."""
    calls = []
    for _ in range(4):
        calls.append(channel.stream_unary(path).future(iter(requests), metadata=metadata, timeout=PATIENCE))
        calls[-1].exception()
        calls.append(open_stream(channel, path, requests, metadata))
        calls[-1].exception()
    return calls


def codes(*arguments):
    return {call.code() for call in endings(*arguments)}


@pytest.mark.parametrize("size", [10, 256_000, 8 * MIB])
@pytest.mark.parametrize("method", ["Eval", "Upload", "CallStream", "Download"])
def test_a_bad_token_is_reported(channel, method, size):
    wrong = [("authorization", "Bearer wrong")]
    assert codes(channel, TENSORS + method, [bytes(size)], wrong) == {StatusCode.UNAUTHENTICATED}


def test_an_unknown_method_is_reported(channel):
    assert codes(channel, TENSORS + "Nothing", [bytes(MIB)]) == {StatusCode.UNIMPLEMENTED}


@pytest.mark.parametrize("path", [TENSORS + "Eval", "/grpc.health.v1.Health/Check"])
def test_too_large_a_message_is_reported(channel, path):
    assert codes(channel, path, [bytes(17 * MIB)], AUTHORIZED) == {StatusCode.RESOURCE_EXHAUSTED}


def test_what_is_not_found_is_reported_in_the_middle_of_a_stream(channel):
    header = messages.UploadRequest(header={"session": "none", "tensor": {"dtype": "uint8", "shape": [8 * MIB]}})
    upload = [header.SerializeToString(), *[messages.UploadRequest(data=bytes(MIB)).SerializeToString()] * 8]
    assert codes(channel, TENSORS + "Upload", upload, AUTHORIZED) == {StatusCode.NOT_FOUND}
    call = messages.CallStreamRequest(call={"function": "none"}).SerializeToString()
    assert codes(channel, TENSORS + "CallStream", [call], AUTHORIZED) == {StatusCode.NOT_FOUND}


@pytest.mark.parametrize(("method", "kind"), [("Eval", "calls"), ("Upload", "streams")])
def test_overload_is_reported_with_its_hint(proxied, channel, method, kind):
    occupants = [open_stream(channel, TENSORS + method, [], AUTHORIZED) for _ in range(16)]
    eventually(lambda: metric(proxied, f"{kind}_in_flight") == 16)
    for call in endings(channel, TENSORS + method, [bytes(MIB)], AUTHORIZED):
        assert call.code() == StatusCode.RESOURCE_EXHAUSTED
        assert "grpc-retry-pushback-ms" in dict(call.trailing_metadata())
    for occupant in occupants:
        occupant.cancel()


@pytest.mark.parametrize("uploads", [False, True], ids=["requests", "uploads"])
def test_calls_that_wait_for_memory_hold_up_no_others_of_their_connection(proxied, uploads):
    credentials = tensord.Credentials(tls_ca=proxied.certificate, tls_server_name="localhost", token=TOKEN)
    with (
        tensord.Client(proxied.address, credentials=credentials, retry=tensord.RetryPolicy(max_wait=0)) as client,
        client.create_session() as session,
        ThreadPoolExecutor(16) as pool,
    ):
        ramp = np.arange((5 if uploads else 3) * MIB, dtype="int32")
        variable = session.variable(ramp, name="v")

        def steps_of_one(number):
            if uploads:
                variable.assign(ramp + number)
            feeds = {} if uploads else {"v": ramp + number}
            return session.eval("all(v[1:] - v[:-1] == 1)", feeds)

        assert all(pool.map(steps_of_one, range(16)))


class Link:
    """Passes one connection on to the proxy, with limits on how much goes each way."""

    def __init__(self, target):
        host, _, port = target.rpartition(":")
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.sent = 0
        self.most_sent = float("inf")
        self.answers_until = float("inf")
        """Nothing comes back once the client has sent so much."""
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        self._listener.close()

    def _run(self):
        self._listener.settimeout(PATIENCE)
        with self._listener.accept()[0] as client, socket.create_connection(self._target) as proxy, suppress(OSError):
            while not self._closed.is_set():
                heard = [client] * (self.sent < self.most_sent) + [proxy] * (self.sent < self.answers_until)
                for end in select.select(heard, [], [], 0.01)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    (proxy if end is client else client).sendall(data)
                    self.sent += len(data) if end is client else 0


def test_a_client_may_send_mebibytes_in_one_round_trip(proxied):
    with Link(proxied.address) as link, proxied.channel(link.address) as channel:
        link.answers_until = 256_000
        call = channel.unary_unary(TENSORS + "Eval").future(feeding(8 * MIB), metadata=AUTHORIZED, timeout=PATIENCE)
        eventually(lambda: link.sent > 2 * MIB)
        link.answers_until = float("inf")
        assert call.code() == StatusCode.OK


def test_a_sender_that_stalls_gives_its_memory_up(tmp_path):
    with (
        serve_behind_proxy(tmp_path, "--keepalive-time=2s") as proxied,
        Link(proxied.address) as link,
        proxied.channel(link.address) as channel,
    ):
        link.most_sent = MIB
        call = channel.unary_unary(TENSORS + "Eval").future(feeding(8 * MIB), metadata=AUTHORIZED, timeout=PATIENCE)
        assert call.code() == StatusCode.UNAVAILABLE
        assert "--keepalive-time" in call.details()
        assert metric(proxied, "memory_used_bytes") < MIB


def test_a_request_that_can_wait_nowhere_is_refused_with_a_hint(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with (
        serve_behind_proxy(tmp_path, "--memory-limit=64MiB", "--keepalive-time=1h") as proxied,
        Link(proxied.address) as link,
        proxied.channel(link.address) as slow,
        proxied.channel() as channel,
    ):
        link.most_sent = MIB
        first = slow.unary_unary(TENSORS + "Eval").future(feeding(10 * MIB), metadata=AUTHORIZED, timeout=PATIENCE)
        eventually(lambda: metric(proxied, "memory_used_bytes") > 20 * MIB)
        second = channel.unary_unary(TENSORS + "Eval").future(feeding(10 * MIB), metadata=AUTHORIZED, timeout=PATIENCE)
        assert second.code() == StatusCode.RESOURCE_EXHAUSTED
        assert "TMPDIR" in second.details()
        assert "grpc-retry-pushback-ms" in dict(second.trailing_metadata())
        link.most_sent = float("inf")
        assert first.code() == StatusCode.OK
