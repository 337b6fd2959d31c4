"""Tiny models of KerasHub."""

import keras
import numpy as np
from keras_hub import models, samplers

from programs.common import ROWS, adam, floats, integers, padded_tokens, program, trained, with_weights

VOCABULARY, LENGTH = 23, 9
SIZES = {"vocabulary_size": VOCABULARY, "num_layers": 2, "hidden_dim": 16, "intermediate_dim": 24, "dropout": 0}
GROUPED_HEADS = {"num_query_heads": 4, "num_key_value_heads": 2}
TOKENS = padded_tokens(VOCABULARY, LENGTH)
TEXT = {"token_ids": TOKENS, "padding_mask": TOKENS > 0}
NEXT_TOKENS = np.roll(TOKENS, -1, axis=1)
_GIVEN = np.arange(LENGTH) < np.array([[2], [3], [2]])
PROMPT = {"token_ids": TOKENS[:3] * _GIVEN, "padding_mask": _GIVEN}


def gpt2_model():
    backbone = models.GPT2Backbone(**SIZES, num_heads=2, max_sequence_length=LENGTH)
    return with_weights(models.GPT2CausalLM(backbone, preprocessor=None))


def llama_model():
    return with_weights(models.LlamaCausalLM(models.LlamaBackbone(**SIZES, **GROUPED_HEADS), preprocessor=None))


def gemma_model():
    backbone = models.GemmaBackbone(
        **SIZES,
        **GROUPED_HEADS,
        head_dim=4,
        attention_logit_soft_cap=5,
        final_logit_soft_cap=3,
        use_sliding_window_attention=True,
        sliding_window_size=4,
    )
    return with_weights(models.GemmaCausalLM(backbone, preprocessor=None))


def generate(model, sampler, stop_token_ids=None):
    model.compile(sampler=sampler)
    return model.generate(PROMPT, stop_token_ids=stop_token_ids)


def generated_and_trained(model):
    greedy = generate(model, "greedy")["token_ids"]
    stopped = generate(model, "greedy", stop_token_ids=tuple(greedy[:, 4].tolist()))
    results = {
        "greedy": greedy,
        "stopped": stopped["token_ids"],
        "stopped_mask": stopped["padding_mask"],
        "beam": generate(model, samplers.BeamSampler(num_beams=3))["token_ids"],
        "contrastive": generate(model, samplers.ContrastiveSampler(k=3))["token_ids"],
    }
    return results | trained_on_text(model)


def trained_on_text(model):
    model.compile(adam())
    return trained(model, TEXT, NEXT_TOKENS, sample_weight=NEXT_TOKENS > 0)


@program
def gpt2():
    return generated_and_trained(gpt2_model())


@program
def llama():
    return generated_and_trained(llama_model())


@program
def gemma():
    return generated_and_trained(gemma_model())


@program
def gemma_with_lora():
    model = gemma_model()
    model.backbone.enable_lora(rank=2)
    return trained_on_text(with_weights(model))


def quantized_llama(mode):
    model = llama_model()
    model.quantize(mode)
    return model


def predicted_and_generated(model):
    return {"logits": model.predict(PROMPT, verbose=0), "greedy": generate(model, "greedy")["token_ids"]}


@program
def llama_in_int8():
    return predicted_and_generated(quantized_llama("int8"))


@program
def llama_in_int4():
    return predicted_and_generated(quantized_llama("int4"))


@program
def bert():
    backbone = models.BertBackbone(**SIZES, num_heads=2, max_sequence_length=LENGTH)
    model = with_weights(models.BertTextClassifier(backbone, num_classes=3, preprocessor=None, dropout=0))
    model.compile(keras.optimizers.AdamW(0.01, weight_decay=0.1, epsilon=1e-3))
    return trained(model, TEXT | {"segment_ids": integers(2, ROWS, LENGTH)}, integers(3, ROWS))


@program
def vit():
    backbone = models.ViTBackbone((8, 8, 3), patch_size=4, num_layers=2, num_heads=2, hidden_dim=16, mlp_dim=24)
    model = with_weights(models.ViTImageClassifier(backbone, num_classes=3, preprocessor=None))
    model.compile(keras.optimizers.SGD(0.02, momentum=0.9))
    return trained(model, floats(ROWS, 8, 8, 3), integers(3, ROWS))


@program
def whisper():
    backbone = models.WhisperBackbone(
        **SIZES, num_heads=2, num_mels=5, max_encoder_sequence_length=12, max_decoder_sequence_length=LENGTH
    )
    logits = backbone.token_embedding(backbone.output["decoder_sequence_output"], reverse=True)
    model = with_weights(keras.Model(backbone.input, logits))
    model.compile(adam(), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    x = {"encoder_features": floats(ROWS, 12, 5), "decoder_token_ids": TOKENS, "decoder_padding_mask": TOKENS > 0}
    return trained(model, x, NEXT_TOKENS)
