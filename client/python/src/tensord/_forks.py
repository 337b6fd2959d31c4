"""Lets a forked process use its parent's connections. gRPC does not survive a fork, so the parent makes the calls."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

_served: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
_forking = threading.local()
_to_parent: Any = None
_asking = threading.Lock()


def serve_forks(owner: object) -> None:
    """Children that are forked from now on may `ask_parent` to call the methods of `owner`."""
    _served[id(owner)] = owner


def ask_parent(method: Callable[..., Any], *args: object) -> Any:
    """Raises EOFError or OSError if the parent has ended."""
    bound: Any = method
    with _asking:
        _to_parent.send((id(bound.__self__), bound.__name__, args))
        result, error = _to_parent.recv()
    if error is not None:
        raise error
    return result


def _answer(child: Any) -> None:
    with child, suppress(EOFError, OSError):
        while True:
            owner, name, args = child.recv()
            try:
                result = getattr(_served[owner], name)(*args)
            except Exception as error:
                child.send((None, error))
            else:
                child.send((result, None))


def _before_fork() -> None:
    _forking.ends = Pipe() if _served else None


def _in_parent() -> None:
    if _forking.ends:
        mine, theirs = _forking.ends
        theirs.close()
        threading.Thread(target=_answer, args=(mine,), name="tensord fork", daemon=True).start()


def _in_child() -> None:
    global _asking, _to_parent
    if _forking.ends:
        theirs, _to_parent = _forking.ends
        theirs.close()
        _asking = threading.Lock()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
