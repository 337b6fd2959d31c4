"""A Llama of SmolLM2-135M's shape with random weights, on each engine. `llama.py FOLDER` writes its files."""

import functools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import interfaces
import numpy as np
import rivals
from prepared import Prepared

LAYERS, WIDTH, HEADS, KEY_HEADS, INNER, WORDS = 30, 576, 9, 3, 1536, 49152
KEY_WIDTH = WIDTH // HEADS * KEY_HEADS
# With the names and the order of axes that llama.cpp has.
MATRICES = {
    "attn_q": (WIDTH, WIDTH),
    "attn_k": (KEY_WIDTH, WIDTH),
    "attn_v": (KEY_WIDTH, WIDTH),
    "attn_output": (WIDTH, WIDTH),
    "ffn_gate": (INNER, WIDTH),
    "ffn_up": (INNER, WIDTH),
    "ffn_down": (WIDTH, INNER),
}
WEIGHTS = WORDS * WIDTH + LAYERS * sum(rows * columns for rows, columns in MATRICES.values())
TOKENS = 64


def exported_file(folder: Path) -> Path:
    return folder / "llama.tensord"


def gguf_file(folder: Path, kind: str) -> Path:
    return folder / f"llama.{kind}.gguf"


def keras_model(dtype: str = "float32") -> Any:  # noqa: ANN401
    from keras.src import backend
    from keras.src.backend.common import masking

    # KerasHub 0.32 looks for these where Keras 3.16 no longer has them on JAX.
    vars(backend).update(get_keras_mask=masking.get_keras_mask, set_keras_mask=masking.set_keras_mask)
    import keras_hub

    backbone = keras_hub.models.LlamaBackbone(
        WORDS, LAYERS, HEADS, WIDTH, INNER, KEY_HEADS, tie_word_embeddings=True, dtype=dtype
    )
    model = keras_hub.models.LlamaCausalLM(backbone)
    model.compile(sampler="greedy")
    return model


def prepared(generate: Callable[[dict[str, np.ndarray]], Any]) -> Prepared:
    """KerasHub first runs the model on all positions. A prompt that fills them all shows how long that takes."""

    def after(given: int) -> Callable[[], Any]:
        mask = (np.arange(TOKENS + 1) < given).astype(np.int32)[None]
        return functools.partial(generate, {"padding_mask": mask, "token_ids": mask})

    return Prepared({"whole": after(1), "prompt": after(TOKENS + 1)}, np.asarray(after(1)()))


def on_keras(choose_backend: Callable[[], object], mode: str, _folder: Path) -> Prepared:
    choose_backend()
    model = keras_model("float32" if mode.startswith("int") else mode)
    if mode.startswith("int"):
        model.quantize(mode)
    return prepared(lambda prompt: model.generate(prompt, stop_token_ids=None)["token_ids"])


def from_file(precision: str, folder: Path) -> Prepared:
    generate = interfaces.empty_session().load_model(exported_file(folder), precision=precision)["generate"]
    return prepared(lambda prompt: generate.call(list(prompt.values()))[1])


PREPARE = {
    "jax": functools.partial(on_keras, rivals.choose_jax, "float32"),
    **{f"tensord_{precision}": functools.partial(from_file, precision) for precision in interfaces.PRECISIONS},
    **{
        f"tensord_keras_{mode}": functools.partial(on_keras, interfaces.choose_backend, mode)
        for mode in ("float32", "bfloat16", "int8", "int4")
    },
}


def write_gguf(file: Path) -> None:
    import gguf

    writer = gguf.GGUFWriter(file, "llama")
    writer.add_context_length(2048)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_vocab_size(WORDS)
    writer.add_tokenizer_model("none")
    random = np.random.default_rng(0)
    shapes = {f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in MATRICES.items()}
    for name, shape in {"token_embd": (WORDS, WIDTH), **shapes}.items():
        writer.add_tensor(f"{name}.weight", random.standard_normal(shape, np.float32) / 50)
    for name in "output", *(f"blk.{layer}.{part}" for layer in range(LAYERS) for part in ("attn", "ffn")):
        writer.add_tensor(f"{name}_norm.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_files(folder: Path) -> None:
    """The exported file comes last and whole, since it marks them all as written."""
    write_gguf(gguf_file(folder, "F32"))
    subprocess.run(["llama-quantize", gguf_file(folder, "F32"), gguf_file(folder, "Q8_0"), "Q8_0"], check=True)
    interfaces.choose_backend()
    import keras_tensord

    keras_tensord.export(keras_model(), exported_file(folder), stop_token_ids=None)


if __name__ == "__main__":
    write_files(Path(sys.argv[1]))
