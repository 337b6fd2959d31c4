"""Model files of the kinds that people have reported trouble with, against the answers of the Keras that saved them."""

import numpy as np
import pytest
from recorded import DATA, assert_same

import tensord
from tensord import KerasObject

REPORTED = DATA / "reported"
KINDS = DATA / "models/kinds"

# Each file, and what SaveModel's refusal mentions, if it refuses.
PREDICTING = {
    REPORTED / "add_loss_add_metric.h5": "AddLoss",
    REPORTED / "attention_parallel_masked.keras": None,
    REPORTED / "auto_name_clash_after_load.keras": None,
    REPORTED / "batchnorm_renorm.keras": None,
    REPORTED / "batchnorm_two_axes.h5": "Keras 3",
    REPORTED / "bidirectional_go_backwards.h5": None,
    REPORTED / "cudnn_lstm.h5": None,
    REPORTED / "custom_initializer.keras": None,
    REPORTED / "dict_key_misspelt.keras": None,
    REPORTED / "flag_as_integer.keras": None,
    REPORTED / "h5_partly_unfrozen_base.h5": None,
    REPORTED / "keras2_common_tf_ops.h5": "tf.compat.v1.shape",
    REPORTED / "lstm_stateful.keras": None,
    REPORTED / "lstm_time_major.h5": "Keras 3",
    REPORTED / "mask_316_stacked_lstm.keras": None,
    REPORTED / "mask_316_time_distributed.keras": None,
    REPORTED / "mask_value_tensor.keras": None,
    REPORTED / "node_training_false_in_fit.keras": None,
    REPORTED / "old_bidirectional_masked_steps.h5": "Keras 3",
    REPORTED / "old_sequential_on_model.h5": None,
    REPORTED / "old_upsampling_bilinear.h5": "Keras 3",
    REPORTED / "random_crop.keras": None,
    REPORTED / "resizing_area.h5": "Keras 3",
    REPORTED / "tensorflow_op_layer.h5": "tf.StridedSlice",
    REPORTED / "tf_nn_softmax_activation.keras": None,
    KINDS / "keras2_activations.h5": None,
    KINDS / "keras2_activations.keras": None,
    KINDS / "keras2_added_loss.h5": "AddLoss",
    KINDS / "keras2_batchnorm.h5": "Keras 3",
    KINDS / "keras2_cudnn.h5": None,
    KINDS / "keras2_functions_other_ops.h5": "no node",
    KINDS / "keras2_functions_plain_ops.h5": None,
    KINDS / "keras2_raw_other_ops.h5": "no node",
    KINDS / "keras2_raw_plain_ops.h5": "no node",
    KINDS / "keras2_resizing.h5": "Keras 3",
    KINDS / "keras2_nested_mode.keras": "Keras 3",
    KINDS / "keras2_shared_batchnorm.keras": "Keras 3",
    KINDS / "keras3_activations.h5": None,
    KINDS / "keras3_activations.keras": None,
    KINDS / "keras3_augmentation.keras": None,
    KINDS / "keras3_bicubic.keras": None,
    KINDS / "keras3_crop.keras": None,
    KINDS / "keras3_crop_any_size.keras": None,
    KINDS / "keras3_custom_constraint.keras": None,
    KINDS / "keras3_custom_regularizer.keras": None,
    KINDS / "keras3_idle_cast.keras": None,
    KINDS / "keras3_lora.h5": "checkpoint",
    KINDS / "keras3_lora.keras": "checkpoint",
    KINDS / "keras3_mosaic.keras": "checkpoint",
    KINDS / "keras3_pipeline.h5": None,
    KINDS / "keras3_pipeline.keras": None,
    KINDS / "keras3_renorm.keras": None,
    KINDS / "keras3_rescaling_by_layers.keras": None,
    KINDS / "keras3_rescaling_by_shape.keras": None,
    KINDS / "keras3_rescaling_last.keras": None,
    KINDS / "keras3_shared_with_nested.keras": None,
    KINDS / "keras3_unrolled_backwards.keras": "3.15 and 3.16 differ",
}


def record_of(file):
    return np.load(file.with_suffix(".npz") if file.parent == REPORTED else f"{file}.npz")


def numbered(record, letter):
    return [record[f"{letter}{i}"] for i in range(len(record)) if f"{letter}{i}" in record]


def assert_predicts(model, record):
    outputs = model.predict(numbered(record, "x"))
    for got, wanted in zip(outputs if isinstance(outputs, list) else [outputs], numbered(record, "y"), strict=True):
        assert_same(got, wanted, atol=3e-4)


def step_towards_zero(model, record):
    return model.train_on_batch(numbered(record, "x"), [np.zeros_like(y) for y in numbered(record, "y")])


def name_of(value):
    return getattr(value, "name", None)


@pytest.mark.parametrize("file", PREDICTING, ids=name_of)
def test_predicts_as_keras_and_saves_or_refuses(s, tmp_path, file):
    model = s.load_model(file)
    assert_predicts(model, record_of(file))
    if refusal := PREDICTING[file]:
        with pytest.raises(tensord.FailedPreconditionError, match=refusal):
            model.save(tmp_path / "again.keras")
    else:
        model.save(tmp_path / "again.keras")
        assert_predicts(s.load_model(tmp_path / "again.keras"), record_of(file))


@pytest.mark.parametrize(
    "name",
    [
        "keras2_batchnorm.h5",
        "keras3_lora.h5",
        "keras3_lora.keras",
        "keras3_renorm.keras",
        "keras3_shared_averages.keras",
    ],
)
def test_trains_as_keras(s, name):
    model, record = s.load_model(KINDS / name), record_of(KINDS / name)
    model.compile(KerasObject("SGD", learning_rate=0.1), "mse")
    for _ in range(3):
        step_towards_zero(model, record)
    assert_same(model.predict(record["x0"]), record["trained"], atol=3e-4)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (REPORTED / "add_loss_add_metric.h5", "add_loss"),
        (REPORTED / "random_crop.keras", "RandomCrop"),
        (KINDS / "keras3_custom_constraint.keras", "'Small' is not a supported constraint"),
        (KINDS / "keras3_custom_regularizer.keras", "'Flat' is not a supported regularizer"),
    ],
    ids=name_of,
)
def test_training_refuses_what_only_it_would_use(s, file, cause):
    model = s.load_model(file)
    model.compile("sgd", "mse")
    with pytest.raises(tensord.InvalidArgumentError, match=cause):
        step_towards_zero(model, record_of(file))
    assert_predicts(model, record_of(file))


def test_an_initializer_does_not_matter_to_training(s):
    file = REPORTED / "custom_initializer.keras"
    model, record = s.load_model(file), record_of(file)
    model.compile("sgd", "mse")
    assert step_towards_zero(model, record)["loss"] == pytest.approx(np.mean(record["y0"] ** 2), rel=1e-5)


def test_theanos_convolution_is_refused(s):
    with pytest.raises(tensord.InvalidArgumentError, match="'conv2d_1' was saved with Theano"):
        s.load_model(REPORTED / "theano_conv.h5")


def test_an_unknown_op_of_tensorflow_is_refused_by_name(s, tmp_path):
    changed = (REPORTED / "keras2_common_tf_ops.h5").read_bytes().replace(b'"math.argmax"', b'"math.lgamma"')
    (tmp_path / "model.h5").write_bytes(changed)
    with pytest.raises(tensord.InvalidArgumentError, match=r"'tf\.math\.lgamma' is not a supported op"):
        s.load_model(tmp_path / "model.h5")


def test_the_session_decides_a_rescaling_that_the_file_leaves_open(s):
    file = KINDS / "ambiguous_rescaling.keras"
    with pytest.raises(tensord.InvalidArgumentError, match="image_data_format"):
        s.load_model(file)
    s.set_image_data_format("channels_first")
    record = record_of(file)
    assert_predicts(s.load_model(file), record)
    assert_same(s.eval(s.layer("Rescaling", scale=[1.0, 2.0, 3.0])(record["x0"])), record["y0"], atol=1e-6)


def test_a_damaged_model_with_an_added_loss_is_refused(s, tmp_path):
    calls = b'[[["input_1", 0, 0, {}]]]'
    damaged = (REPORTED / "add_loss_add_metric.h5").read_bytes().replace(calls, b"-1".ljust(len(calls)))
    (tmp_path / "model.h5").write_bytes(damaged)
    with pytest.raises(tensord.InvalidArgumentError, match="no call of any of its layers"):
        s.load_model(tmp_path / "model.h5")
