"""What an export is asked for."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from keras_tensord.exporting.signature import Data


class Options(NamedTuple):
    data: Data
    train: bool
    sample_weight: bool
    sampler: Any
    stop_token_ids: Sequence[int] | Literal["auto"] | None
