"""The calls that compute, describe and store tensors."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, TypeAlias

from tensord import v1
from tensord._channel import LARGEST_MESSAGE
from tensord._courier import LARGEST_INLINE_VALUE, download, is_request_too_large, upload
from tensord._errors import InvalidArgumentError, ResourceExhaustedError
from tensord._remote import RemoteSession
from tensord._request import Request
from tensord._strings import as_strings, is_text_list
from tensord._terms import Handle, Operand
from tensord._values import Payload, Value, is_array, payload_of

Feeds: TypeAlias = Mapping[Any, Value] | Iterable[tuple[Any, Value]]
"""Values, by tensor or by name."""
Updates: TypeAlias = Mapping[Any, Operand] | Iterable[tuple[Any, Operand]]
"""New values, by variable or by name."""

_LARGEST_INLINE_RESPONSE = 64 << 20


def as_list(one_or_several: object) -> list[Any]:
    return list(one_or_several) if isinstance(one_or_several, list | tuple) else [one_or_several]


def _pairs(entries: Feeds | None) -> Iterable[tuple[Any, Any]]:
    return entries.items() if isinstance(entries, Mapping) else entries or ()


def _new_key(request: Request[Any], entries: Mapping[str, object], target: object, to_be: str) -> str:
    name = request.name(target, to_be)
    if name in entries:
        raise InvalidArgumentError(f"'{name}' is {to_be} twice; give it one value")
    return name


def add_feeds(request: Request[Any], feeds: Feeds | None) -> None:
    for target, value in _pairs(feeds):
        slot = request.fields.feeds[_new_key(request, request.fields.feeds, target, "fed")]
        request.place(value, slot, getattr(target, "dtype", ""))


def add_computation(request: Request[Any], outputs: Iterable[object], updates: Updates | None) -> None:
    request.fields.outputs.extend([request.expression(output) for output in outputs])
    entries: MutableMapping[str, str] = request.fields.updates
    for variable, value in _pairs(updates):
        name = _new_key(request, entries, variable, "updated")
        is_data = is_text_list(value) and getattr(variable, "dtype", "") == "string"
        entries[name] = request.expression(as_strings(value) if is_data else value)


def describe(remote: RemoteSession, x: object) -> Sequence[v1.TensorInfo]:
    request = Request(remote, v1.DescribeRequest())
    request.fields.x = request.expression(x)
    return list(request.send(v1.DescribeResponse).tensors)


def count_params(remote: RemoteSession, x: object) -> int:
    request = Request(remote, v1.CountParamsRequest())
    request.fields.x = request.expression(x)
    return request.send(v1.CountParamsResponse).count


def fetch_results(
    request: Request[v1.EvalRequest] | Request[v1.CallRequest],
    response_type: type[v1.EvalResponse | v1.CallResponse],
    as_download: Callable[[], v1.DownloadRequest] | None,
) -> list[Value]:
    """`as_download` restates the request for results that are too large for a message. A write has none."""
    fields = request.fields
    fields.raw = True
    # The server refuses a response for its size before it computes, wherever the shapes tell that size.
    fields.max_response_bytes = _LARGEST_INLINE_RESPONSE if as_download else LARGEST_MESSAGE

    def send() -> list[Payload]:
        try:
            response = request.remote.call(fields, response_type, reads_only=as_download is not None)
            return [Payload.read(tensor) for tensor in response.values]
        except ResourceExhaustedError as error:
            if as_download is None or error.retry_after is not None or is_request_too_large(error):
                raise
        restated = as_download()
        restated.session, restated.generation = fields.session, fields.generation
        return download(request.remote, restated)

    return [payload.value() for payload in request.deliver(send)]


def evaluate(
    remote: RemoteSession, outputs: Iterable[object], feeds: Feeds | None = None, updates: Updates | None = None
) -> list[Value]:
    fields = v1.EvalRequest()
    request = Request(remote, fields)
    add_computation(request, outputs, updates)
    add_feeds(request, feeds)
    if not (fields.outputs or fields.updates):
        return []

    def as_download() -> v1.DownloadRequest:
        return v1.DownloadRequest(outputs=fields.outputs, feeds=fields.feeds, nodes=fields.nodes)

    return fetch_results(request, v1.EvalResponse, None if fields.updates else as_download)


def _is_value(x: object) -> bool:
    return is_array(x) and not isinstance(x, Handle)


def create_variable(remote: RemoteSession, value: object, dtype: str, name: str, trainable: bool) -> v1.TensorInfo:
    request = Request(remote, v1.CreateVariableRequest(name=name, dtype=dtype, trainable=trainable))
    if _is_value(value):
        payload = payload_of(value)
        if payload.nbytes > LARGEST_INLINE_VALUE and dtype in ("", payload.dtype):
            return upload(remote, v1.UploadHeader(name=name, trainable=trainable), payload)
        request.courier.room = LARGEST_INLINE_VALUE  # Upload does not cast, so a large value is staged.
        request.courier.place(payload, request.fields.value)
    else:
        request.fields.expression = request.expression(value)
    return request.send(v1.CreateVariableResponse).tensor


def assign(remote: RemoteSession, variable: Handle, dtype: str, value: object) -> None:
    request = Request(remote, v1.AssignRequest())
    name = request.fields.name = request.name(variable, "assigned")
    if dtype == "string" and is_text_list(value):
        value = as_strings(value)
    if any(isinstance(item, Handle | str) for item in as_list(value)):
        request.fields.expression = request.expression(value)
    elif (payload := payload_of(value).converted(dtype)).nbytes > LARGEST_INLINE_VALUE:
        upload(remote, v1.UploadHeader(generation=request.generation, name=name, assign=True), payload)
        return
    else:
        request.courier.place(payload, request.fields.value)
    request.send(v1.AssignResponse)
