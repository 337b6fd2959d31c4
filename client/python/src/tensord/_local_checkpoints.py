"""Finds, lists and deletes the checkpoints on this machine."""

import os
import re
import time
from pathlib import Path

from tensord._state_file import STATE_FILE_NAME, read_state, write_state

INDEX = ".index"
_SHARD = r"\.data-\d{5}-of-\d{5}"


def shard_suffixes(prefix: str) -> list[str]:
    folder, stem = os.path.split(prefix)
    pattern = re.compile(re.escape(stem) + _SHARD)
    return sorted(name.removeprefix(stem) for name in os.listdir(folder or ".") if pattern.fullmatch(name))


def latest_checkpoint(folder: Path) -> str | None:
    """Only the last part of the state file's path is used, so that a folder can be moved."""
    name = os.path.basename(read_state(folder).latest)
    return str(folder / name) if name else None


def find_checkpoint(given: str) -> str:
    """The prefix that is meant by a prefix, one of its files, a state file, its folder, or a SavedModel."""
    if os.path.isfile(given + INDEX):
        return given
    path = Path(given)
    if path.name == STATE_FILE_NAME and path.is_file():
        path = path.parent
    if not path.is_dir():
        return re.sub(rf"({re.escape(INDEX)}|{_SHARD})$", "", given)
    if latest := latest_checkpoint(path):
        return latest
    for within in ("variables/variables", "variables"):
        if (path / (within + INDEX)).is_file():
            return str(path / within)
    raise FileNotFoundError(
        f"the folder {path} has no state file '{STATE_FILE_NAME}' and is no SavedModel; give a checkpoint's prefix"
    )


def record_checkpoint(prefix: str, max_to_keep: int) -> None:
    """Makes it the latest in its folder's state file, and deletes all but the newest `max_to_keep` unless that is 0."""
    folder, now = Path(prefix).parent, time.time()
    state = read_state(folder)
    state.latest = Path(prefix).name
    # As for TensorFlow's CheckpointManager, the others are preserved: they leave the list, and their files stay.
    listed = [(path, saved) for path, saved in state.kept if saved > state.last_preserved_time]
    if not listed:
        state.last_preserved_time = now - 1
    # Even after the clock was set back, the next save must not take this one for preserved.
    listed.append((state.latest, max(now, state.last_preserved_time + 1)))

    # Only the newest mention of each stays, so that dropping one never deletes another's files.
    newest: dict[str, float] = {}
    for path, saved in reversed(listed):
        newest.setdefault(_name_within(folder, path) or path, saved)
    listed = list(reversed(newest.items()))
    state.kept = listed[-max_to_keep:]
    write_state(folder, state)

    for path, _ in listed[: len(listed) - len(state.kept)]:
        if name := _name_within(folder, path):
            _delete(str(folder / name))


def _name_within(folder: Path, path: str) -> str | None:
    """None if a path from the folder's state file leads anywhere else."""
    if "\0" in path or (folder / path).parent.resolve() != folder.resolve():
        return None
    return Path(path).name


def _delete(prefix: str) -> None:
    for suffix in (INDEX, *shard_suffixes(prefix)):  # The index first, so that none is ever seen without its data.
        if os.path.isfile(prefix + suffix):
            os.remove(prefix + suffix)
