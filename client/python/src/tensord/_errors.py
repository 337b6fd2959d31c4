"""The exceptions, by gRPC status code."""

from grpc import StatusCode


class Error(Exception):
    """A call that failed. The codes with no class of their own, such as INTERNAL, come as this one."""

    code: StatusCode = StatusCode.UNKNOWN
    retry_after: float | None = None
    """The seconds that the server asked for, if it refused the call for the time being."""


class AbortedError(Error):
    """The call was overtaken by another, and may succeed if repeated."""

    code = StatusCode.ABORTED


class AlreadyExistsError(Error):
    """The name is taken."""

    code = StatusCode.ALREADY_EXISTS


class CancelledError(Error):
    """The call was cancelled."""

    code = StatusCode.CANCELLED


class DataLossError(Error):
    """A checkpoint or the store is damaged."""

    code = StatusCode.DATA_LOSS


class DeadlineExceededError(Error, TimeoutError):
    """The timeout passed. A write may have been applied, whole."""

    code = StatusCode.DEADLINE_EXCEEDED


class FailedPreconditionError(Error):
    """A placeholder is not fed, a handle is stale, or an assertion does not hold."""

    code = StatusCode.FAILED_PRECONDITION


class InvalidArgumentError(Error, ValueError):
    """Bad text, shape, dtype or file."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(Error, LookupError):
    """An unknown session, name or file of the session."""

    code = StatusCode.NOT_FOUND


class PermissionDeniedError(Error):
    """The caller's role does not allow the call."""

    code = StatusCode.PERMISSION_DENIED


class ResourceExhaustedError(Error):
    """The call is over a limit, or the server is still overloaded after retries."""

    code = StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(Error):
    """The server does not know the caller."""

    code = StatusCode.UNAUTHENTICATED


class UnavailableError(Error, ConnectionError):
    """The server is out of reach, even after retries."""

    code = StatusCode.UNAVAILABLE


class UnimplementedError(Error):
    """The server lacks the call."""

    code = StatusCode.UNIMPLEMENTED


_BY_CODE = {error_class.code: error_class for error_class in Error.__subclasses__()}

for _error_class in (Error, *_BY_CODE.values()):
    _error_class.__module__ = "tensord"  # Tracebacks then show the name to catch.


def make_error(code: StatusCode, message: str) -> Error:
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error
