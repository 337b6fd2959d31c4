"""A repeat of a request that made, cleared or deleted a session leaves alone what has come since."""

from contextlib import contextmanager

import grpc
import pytest
from proxy import Proxy
from support import serve_until_killed

import tensord
from tensord import v1


@contextmanager
def raw_calls(address):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:

        def call(method, **fields):
            request = getattr(v1, f"{method}Request")(**fields).SerializeToString()
            answer = channel.unary_unary(f"/tensord.v1.SessionService/{method}")(request, timeout=60)
            return getattr(v1, f"{method}Response").FromString(answer)

        yield call


@pytest.fixture
def on_disk(tmp_path):
    return "--store=sqlite", f"--data-dir={tmp_path}"


@pytest.fixture(params=["memory", "ephemeral", "durable"])
def place(request, on_disk):
    """The flags of a server, and whether to make sessions ephemeral."""
    return (() if request.param == "memory" else on_disk), request.param == "ephemeral"


def test_a_repeat_spares_a_session_made_anew(place):
    flags, ephemeral = place
    with serve_until_killed(*flags) as server, raw_calls(server.grpc) as call:
        requests = [
            ("CreateSession", {"session": "s", "ephemeral": ephemeral, "request_id": "c"}),
            ("ClearSession", {"session": "s", "request_id": "l"}),
            ("DeleteSession", {"session": "s", "request_id": "d"}),
        ]
        answers = [call(method, **fields) for method, fields in requests]
        for (method, fields), answer in zip(requests, answers, strict=True):
            assert call(method, **fields) == answer
            assert [session.name for session in call("ListSessions").sessions] == ["default"]

        call("CreateSession", session="s", ephemeral=ephemeral)
        for count, ((method, fields), answer) in enumerate(zip(requests, answers, strict=True), 1):
            assert call("GetUid", session="s").uid == count
            assert call(method, **fields) == answer
        assert call("GetUid", session="s").uid == 4

        call("CreateSession", session="other")
        for name in "other", "s":
            call("DeleteSession", session=name, request_id="d" if name == "other" else "e")
        assert [session.name for session in call("ListSessions").sessions] == ["default"]


def test_a_deletion_that_found_nothing_finds_nothing_again(place):
    with serve_until_killed(*place[0]) as server, raw_calls(server.grpc) as call:
        for attempt in range(2):
            with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
                call("DeleteSession", session="s", request_id="d")
            call("CreateSession", session="s", ephemeral=place[1], request_id="c")
            assert call("GetUid", session="s").uid == attempt + 1


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_restart_does_not_forget_a_deletion(on_disk, ephemeral):
    with serve_until_killed(*on_disk) as server, raw_calls(server.grpc) as call:
        call("CreateSession", session="s", ephemeral=ephemeral)
        call("DeleteSession", session="s", request_id="d")
    with serve_until_killed(*on_disk) as server, raw_calls(server.grpc) as call:
        call("CreateSession", session="s")
        call("DeleteSession", session="s", request_id="d")
        assert call("GetUid", session="s").uid == 1


@pytest.mark.parametrize("generates_ids", [True, False])
def test_the_library_deletes_once_when_the_answer_is_lost(place, generates_ids):
    flags, ephemeral = place
    policy = tensord.RetryPolicy(generate_request_ids=generates_ids)
    with (
        serve_until_killed(*flags) as server,
        Proxy(server.grpc) as proxy,
        tensord.Client(server.grpc) as other,
        tensord.Client(proxy.address, retry=policy) as client,
    ):

        def make_anew_and_lose_answer(responses, context):
            list(responses())
            other.create_session("s").variable(7, name="w")
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut off")

        proxy.faults["DeleteSession"] = [make_anew_and_lose_answer]
        session = client.create_session("s", ephemeral=ephemeral)
        if generates_ids:
            session.delete()
        else:
            with pytest.raises(tensord.UnavailableError):
                session.delete()
        assert other.session("s").eval("w") == 7
