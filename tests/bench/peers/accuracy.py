"""What each precision does to the answers of two pretrained models, on the text of the project's licence."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import interfaces
import numpy as np
from report import print_heading, row

import tensord

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
LANGUAGE_MODEL = "distilbert/distilgpt2"
TEXT = " ".join((Path(__file__).parents[3] / "LICENSE").read_text().split())
WINDOW = 256
LEAST_COSINE, MOST_RISE = 0.99, 0.02


def in_each_precision(name: str, folder: Path) -> Iterator[tensord.Model]:
    file = folder / f"{name.partition('/')[2]}.tensord"
    if not file.exists():
        export = "from keras_tensord.cli import main; raise SystemExit(main())"
        subprocess.run(
            [sys.executable, "-B", "-c", export, "export", f"hf://{name}", file], check=True, stdout=sys.stderr
        )
    for precision in interfaces.PRECISIONS:
        yield interfaces.empty_session().load_model(file, precision=precision)


def tokens_of(name: str, texts: list[str]) -> list[np.ndarray]:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.padding = None
    return [np.array([encoding.ids], np.int32) for encoding in tokenizer.compile().encode_batch(texts)]


def embeddings(model: tensord.Model, sentences: list[np.ndarray]) -> np.ndarray:
    vectors = np.concatenate([model.predict([np.ones_like(ids), np.zeros_like(ids), ids]) for ids in sentences])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def perplexity(model: tensord.Model, tokens: np.ndarray) -> float:
    surprises = []
    for window in np.split(tokens, range(WINDOW, tokens.shape[1], WINDOW), axis=1):
        logits = model.predict([np.ones_like(window), window])[0, :-1].astype(np.float64)
        logits -= logits.max(axis=1, keepdims=True)
        surprises.append(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(logits)), window[0, 1:]])
    return float(np.exp(np.concatenate(surprises).mean()))


def report(options: argparse.Namespace) -> None:
    sentences, (tokens,) = tokens_of(EMBEDDER, TEXT.split(". ")), tokens_of(LANGUAGE_MODEL, [TEXT])
    vectors = [embeddings(model, sentences) for model in in_each_precision(EMBEDDER, options.folder)]
    perplexities = [perplexity(model, tokens) for model in in_each_precision(LANGUAGE_MODEL, options.folder)]
    print_heading(
        "Precision", f"Least cosine of {len(sentences)} sentences", f"Perplexity of {tokens.size} tokens", "Rise"
    )
    for precision, found, figure in zip(interfaces.PRECISIONS, vectors, perplexities, strict=True):
        cosine, rise = (found * vectors[0]).sum(axis=1).min(), figure / perplexities[0] - 1
        cells = f"{cosine:.5f}", f"{figure:.3f}", f"{rise:+.2%}"
        missed = cosine < LEAST_COSINE, False, rise >= MOST_RISE
        print(row(precision, *(f"*{cell}*" if miss else cell for cell, miss in zip(cells, missed, strict=True))))
