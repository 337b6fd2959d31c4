"""Checkpoints in TensorFlow's format, and how a restore stands."""

import os
import traceback
import warnings
import weakref
from typing import Literal, TypeAlias

from tensord import v1
from tensord._checkpoint_transfer import on_server, save_locally
from tensord._errors import InvalidArgumentError
from tensord._local_files import PathLike
from tensord._objects import Object
from tensord._remote import RemoteSession, cleaning_up
from tensord._tensor import Variable
from tensord._terms import Reference

Assertion: TypeAlias = Literal["consumed", "existing_objects_matched", "nontrivial_match"]

_ASSERTIONS = {
    None: v1.LOAD_ASSERTION_UNSPECIFIED,
    "consumed": v1.LOAD_ASSERTION_CONSUMED,
    "existing_objects_matched": v1.LOAD_ASSERTION_EXISTING_OBJECTS_MATCHED,
    "nontrivial_match": v1.LOAD_ASSERTION_NONTRIVIAL_MATCH,
}


class _PendingWarning:
    """That a restore is partial. It waits for the end of the status, since the caller may expect it or add the rest."""

    def __init__(self, remote: RemoteSession, status: v1.LoadStatus, caller: traceback.FrameSummary) -> None:
        self._remote = remote
        self._name = status.name
        self._text = status.warning
        self._caller = caller
        self._call_count = remote.call_count

    def give_if_current(self) -> None:
        """Makes no call, and so suits a finalizer."""
        if self._remote.call_count == self._call_count:
            self._give(self._text)

    def give_if_still_true(self) -> None:
        if self._text:
            with cleaning_up():
                request = v1.GetLoadStatusRequest(status=self._name)
                self._give(self._remote.call(request, v1.GetLoadStatusResponse).status.warning)

    def _give(self, text: str) -> None:
        self._text = ""
        if text:
            message = f"{text}; call expect_partial() if that is meant"
            warnings.warn_explicit(message, UserWarning, self._caller.filename, self._caller.lineno or 0)


class LoadStatus:
    """The outcome of a restore, which follows what is attached later.

    Its assertions raise FailedPreconditionError, with the reason. Deferred values go on waiting once it is gone.
    If the restore is still partial by then, it warns, unless `expect_partial` was called.
    """

    def __init__(self, remote: RemoteSession, status: v1.LoadStatus, caller: traceback.FrameSummary) -> None:
        self._remote = remote
        self._name = status.name
        warning = _PendingWarning(remote, status, caller)
        remote.hold(status.name, self, warning.give_if_still_true if status.warning else None)
        weakref.finalize(self, warning.give_if_current)

    def report(self) -> v1.LoadStatus:
        """The keys that are `restored`, `missing`, `unused`, `deferred` and `skipped`, and a `warning` for people."""
        return self._remote.call(v1.GetLoadStatusRequest(status=self._name), v1.GetLoadStatusResponse).status

    def assert_consumed(self) -> "LoadStatus":
        """Nothing is missing, unused or deferred."""
        return self._assert("consumed")

    def assert_existing_objects_matched(self) -> "LoadStatus":
        """Every live variable got a value."""
        return self._assert("existing_objects_matched")

    def assert_nontrivial_match(self) -> "LoadStatus":
        """Something besides the root was matched."""
        return self._assert("nontrivial_match")

    def expect_partial(self) -> "LoadStatus":
        """Mutes the warning about a partial restore, and changes no assertion."""
        self._remote.call(v1.ExpectPartialRequest(status=self._name), v1.ExpectPartialResponse)
        return self

    def initialize_or_restore(self) -> int:
        """Runs the initializers of the variables that were not restored, and says how many there were."""
        request = v1.InitializeOrRestoreRequest(status=self._name)
        return self._remote.call(request, v1.InitializeOrRestoreResponse).initialized_count

    def _assert(self, assertion: Assertion) -> "LoadStatus":
        self._remote.call(
            v1.AssertLoadRequest(status=self._name, assertion=_ASSERTIONS[assertion]), v1.AssertLoadResponse
        )
        return self


class Checkpoint(Object, kind=v1.OBJECT_KIND_CHECKPOINT):
    """Saves and restores all that an object leads to. `Checkpoint(root)` does so for any object.

    A prefix is a path on this machine, or with `in_session` among the session's files.
    """

    @property
    def save_counter(self) -> Variable:
        """The number of the last `save`. The first `save` or `restore` makes it."""
        counter: Variable = self["save_counter"]
        return counter

    def write(
        self,
        prefix: PathLike,
        *,
        name_based: bool = False,
        for_keras: Literal[2, 3] | None = None,
        drop_unsupported: bool = False,
        in_session: bool = False,
    ) -> str:
        """Writes exactly `prefix`, and changes no variable.

        `name_based` is the format of TensorFlow 1's Saver. `for_keras` gives models and optimizers the keys of Keras 2
        or 3. Objects that `load_checkpoint` built without their tables need `drop_unsupported`.
        """
        fields = v1.SaveCheckpointRequest(name_based=name_based, for_keras=for_keras, drop_unsupported=drop_unsupported)
        return self._save(prefix, fields, in_session)

    def save(
        self,
        prefix: PathLike,
        *,
        max_to_keep: int | None = None,
        name_based: bool = False,
        for_keras: Literal[2, 3] | None = None,
        drop_unsupported: bool = False,
        in_session: bool = False,
    ) -> str:
        """Writes PREFIX-N, lists it in the folder's state file, and gives that prefix."""
        if max_to_keep is not None and max_to_keep < 1:
            raise InvalidArgumentError(f"max_to_keep is {max_to_keep}; give 1 or more, or None to keep all")
        fields = v1.SaveCheckpointRequest(
            numbered=True,
            max_to_keep=max_to_keep,
            name_based=name_based,
            for_keras=for_keras,
            drop_unsupported=drop_unsupported,
        )
        return self._save(prefix, fields, in_session)

    def read(
        self, prefix: PathLike | None, *, require: Assertion | None = None, defer: bool = True, in_session: bool = False
    ) -> LoadStatus:
        """Restores what `write` wrote; None restores nothing.

        Nothing changes unless the assertion `require` holds, and if there are variables one of them must match. With
        `defer`, a saved value that nothing takes waits for the variable that is later added in its place.
        """
        return self._load(prefix, v1.RestoreCheckpointRequest(defer=defer), require, in_session)

    def restore(
        self, prefix: PathLike | None, *, require: Assertion | None = None, defer: bool = True, in_session: bool = False
    ) -> LoadStatus:
        """As `read`, but also restores `save_counter`, so that `save` goes on counting."""
        return self._load(
            prefix, v1.RestoreCheckpointRequest(defer=defer, create_save_counter=True), require, in_session
        )

    def _save(self, prefix: PathLike, fields: v1.SaveCheckpointRequest, in_session: bool) -> str:
        fields.root, fields.prefix = self.name, os.fspath(prefix)
        request = self._request(fields)
        return request.send(v1.SaveCheckpointResponse).prefix if in_session else save_locally(request)

    def _load(
        self, prefix: PathLike | None, fields: v1.RestoreCheckpointRequest, require: Assertion | None, in_session: bool
    ) -> LoadStatus:
        if require not in _ASSERTIONS:
            raise InvalidArgumentError(f"require is {require!r}; give one of {list(_ASSERTIONS)}")
        fields.root, fields.root_must_exist, fields.require = self.name, True, _ASSERTIONS[require]
        remote = self._term.remote
        with remote.new_name("status_") as fields.keep_status_as:
            with on_server(remote, prefix or "", in_session) as (fields.prefix, fields.alias):
                status = self._request(fields).send(v1.RestoreCheckpointResponse).status
            return LoadStatus(remote, status, caller=traceback.extract_stack(limit=3)[0])


class FrozenSaver:
    """Saves the current values of the variables that a root led to when it was made, and restores them by key."""

    def __init__(self, saver: Reference) -> None:
        self._checkpoint = Checkpoint(saver)
        saver.remote.hold(saver.text, self)

    def save(self, prefix: PathLike, *, in_session: bool = False) -> str:
        return self._checkpoint.write(prefix, in_session=in_session)

    def restore(self, prefix: PathLike, *, in_session: bool = False) -> LoadStatus:
        return self._checkpoint.read(prefix, in_session=in_session)


def frozen_saver(root: Object) -> FrozenSaver:
    """A saver of what `root` leads to now."""
    request = root._request(v1.CreateFrozenSaverRequest(root=root.name))
    with request.remote.new_name("saver_") as request.fields.name:
        saver = request.send(v1.CreateFrozenSaverResponse).saver
        return FrozenSaver(Reference(saver.expression, request.remote, saver.generation))
