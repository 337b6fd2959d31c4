"""The session in which a tensor of constants alone is computed."""

from typing import Protocol

from tensord._errors import FailedPreconditionError
from tensord._remote import RemoteSession
from tensord._scopes import Scopes


class HasRemote(Protocol):
    """All that a tensor needs of a Session, which is built on tensors."""

    _remote: RemoteSession


SESSIONS: Scopes[HasRemote] = Scopes("tensord_sessions")


def current_session() -> HasRemote:
    if sessions := SESSIONS.outermost_first():
        return sessions[-1]
    raise FailedPreconditionError(
        "no session is current, and a tensor of constants alone has none of its own; "
        "use `with session.as_default():`, or pass the tensor to session.eval"
    )
