"""Small Keras programs that run on any backend. Each gives named arrays, which record_programs.py records on JAX."""

from pathlib import Path

from programs import custom_steps, examples, hub, quantized  # noqa: F401  They register their programs.
from programs.common import PROGRAMS

__all__ = ["PROGRAMS", "RECORDS"]

RECORDS = Path(__file__).resolve().parents[2] / "data" / "keras_programs"
