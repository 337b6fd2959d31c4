"""Blocks that leave nothing behind, on the disk or on the server."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tensord
from keras_tensord.engine.connection import connection


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes the target if all goes well."""
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        os.replace(draft, target)


@contextmanager
def released(model: tensord.Model) -> Iterator[tensord.Model]:
    try:
        yield model
    finally:
        connection().session.release(model.name)
