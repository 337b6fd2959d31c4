"""Calls that see themselves through: request ids, retries and pages."""

import math
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from google.protobuf.message import Message

from tensord import v1
from tensord._channel import Channel, Response
from tensord._errors import NotFoundError, ResourceExhaustedError, UnavailableError
from tensord._options import CallOptions
from tensord._progress import Meter
from tensord._retry import Backoff, Effect, RetryableError, RetryPolicy

Result = TypeVar("Result")

CHUNK_BYTES = 1 << 20
_PAGE_SIZE = 1000


def random_name(prefix: str, random_bytes: int = 16) -> str:
    return prefix + secrets.token_hex(random_bytes)


@dataclass(frozen=True)
class Transport:
    """The way to a server, and within it to one session."""

    channel: Channel
    policy: RetryPolicy
    defaults: CallOptions
    session: str = ""
    """Sent as metadata, for proxies to route by."""
    wants_ids: bool = True
    """Whether a write gets a request id. An ephemeral session would keep the answers in memory for ten minutes."""

    @property
    def timeout(self) -> float:
        return self.defaults.in_this_context().timeout

    def meter(self, label: str) -> Meter:
        return Meter(self.defaults.in_this_context().progress, label)

    def identify(self, request: Message, *, reads_only: bool = False) -> Effect:
        """Gives a request or an upload's header an id, if it can have one, and says what repeating it would do."""
        fields: Any = request
        if not hasattr(fields, "request_id"):
            return Effect.NONE
        # What looks like a read writes if it calls a stateful layer. Otherwise the server ignores its id.
        wanted = self.wants_ids or reads_only
        if not fields.request_id and wanted and self.policy.generate_request_ids and self.policy.max_wait:
            fields.request_id = random_name("")
        if reads_only:
            return Effect.NONE
        return Effect.ONCE if fields.request_id else Effect.EACH_TIME

    def call(self, request: Message, response_type: type[Response], *, reads_only: bool = False) -> Response:
        """A paged RPC is called until its last page, and the pages are joined."""
        if hasattr(request, "page_token"):
            return self._fetch_pages(request, response_type)
        if isinstance(request, v1.ClearSessionRequest | v1.DeleteFilesRequest | v1.ReleaseRequest):
            return self._free_memory(request, response_type)
        if isinstance(request, v1.DeleteSessionRequest):
            # Without an id, even for an ephemeral session, a repeat could delete one that was made anew.
            return self._exchange(request, response_type, replace(self, wants_ids=True).identify(request), deletes=True)
        return self._exchange(request, response_type, self.identify(request, reads_only=reads_only))

    def upload(self, first: Message, chunks: Callable[[], Iterable[bytes]], response_type: type[Response]) -> Response:
        """For an RPC that takes a header, which is in `first`, then `data`, then `finish`. A retry starts over."""
        opening: Any = first

        def requests() -> Iterator[Message]:
            yield first
            for chunk in chunks():
                yield type(opening)(data=chunk)
            yield type(opening)(finish=True)

        return self.retry(
            self.identify(opening.header),
            lambda _: self.channel.send(requests(), response_type, self.session, self.timeout),
        )

    def download(
        self, request: Message, response_type: type[Response], consume: Callable[[Iterator[Response]], Result]
    ) -> Result:
        """Gives the responses of a read to `consume`, and anew from the first after a broken connection."""

        def attempt(_: Backoff) -> Result:
            with self.responses(request, response_type) as responses:
                return consume(responses)

        return self.retry(Effect.NONE, attempt)

    def responses(self, request: Message, response_type: type[Response]) -> "closing[Any]":
        """One attempt at a stream of responses, for use within `retry`."""
        return closing(self.channel.receive(request, response_type, self.session, self.timeout))

    def retry(self, effect: Effect, attempt: Callable[[Backoff], Result], deadline: float = math.inf) -> Result:
        backoff = Backoff(self.policy, effect, self.timeout)
        while True:
            try:
                return attempt(backoff)
            except RetryableError as setback:
                error = setback.error
            pause = backoff.pause_after(error)
            if pause is None or time.monotonic() + pause >= deadline:
                break
            self.channel.pause(pause)
        if backoff.in_doubt and isinstance(error, ResourceExhaustedError):
            # A refusal would promise that nothing changed.
            raise UnavailableError(
                f"the connection to {self.channel.address} broke during a write, which may have been applied, "
                f"and its repeat was refused ({error})"
            )
        raise error

    def _exchange(
        self, request: Message, response_type: type[Response], effect: Effect, *, deletes: bool = False
    ) -> Response:
        deadline = time.monotonic() + self.timeout

        def attempt(backoff: Backoff) -> Response:
            try:
                return self.channel.call(request, response_type, self.session, deadline - time.monotonic())
            except NotFoundError:
                if deletes and backoff.in_doubt:  # An earlier attempt got through.
                    return response_type()
                raise

        return self.retry(effect, attempt, deadline)

    def _fetch_pages(self, request: Message, response_type: type[Response]) -> Response:
        fields: Any = request
        if hasattr(fields, "page_size"):
            fields.page_size = _PAGE_SIZE
        joined = response_type()
        while True:
            page: Any = self._exchange(request, response_type, Effect.NONE)
            paged = page.status if isinstance(page, v1.GetLoadStatusResponse) else page
            fields.page_token, paged.next_page_token = paged.next_page_token, ""
            if isinstance(page, v1.DescribeSessionResponse):
                fields.generation = page.session.generation  # All pages come from one generation.
            joined.MergeFrom(page)
            if not fields.page_token:
                return joined

    def _free_memory(
        self, request: v1.ClearSessionRequest | v1.DeleteFilesRequest | v1.ReleaseRequest, response_type: type[Response]
    ) -> Response:
        """These calls are the way out of a full memory, which may have no room for the receipt of a request id."""
        try:
            return self._exchange(request, response_type, self.identify(request))
        except ResourceExhaustedError as error:
            if error.retry_after is not None or not request.request_id:
                raise
        request.request_id = ""
        return self._exchange(request, response_type, Effect.EACH_TIME)
