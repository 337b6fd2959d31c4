"""What an export needs to know of KerasHub's language models. Only their users have imported that."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from keras_tensord.exporting.errors import ExportError


def generates(model: Any) -> bool:
    hub = sys.modules.get("keras_hub")
    return hub is not None and isinstance(model, hub.models.CausalLM)


def stop_tokens_of(preprocessor: Any) -> list[int]:
    if preprocessor is None:
        return []
    tokenizer = preprocessor.tokenizer
    return [token for token in (tokenizer.end_token_id, getattr(tokenizer, "end_token2_id", None)) if token is not None]


@contextmanager
def using_sampler(model: Any, sampler: Any) -> Iterator[None]:
    if sampler is None:
        yield
        return
    if not generates(model):
        raise ExportError(f"only a language model of KerasHub has a sampler, and {model.name!r} is none")
    own = getattr(model, "sampler", None)
    vars(model)["sampler"] = sys.modules["keras_hub"].samplers.get(sampler)
    try:
        yield
    finally:
        vars(model)["sampler"] = own
