"""ConvLSTM, the spectrograms and the nodes of numeric ops, against the Keras that saved them."""

import numpy as np
import pytest
import scipy.signal
from recorded import DATA, assert_same

from tensord import FailedPreconditionError, KerasObject

KINDS = DATA / "models/kinds"
TRAINED = [
    f"{stem}.{suffix}"
    for stem in ["keras2_conv_lstm", "keras3_conv_lstm", "keras3_spectrograms"]
    for suffix in ["h5", "keras"]
]
random = np.random.default_rng(0)


def recorded(name, letter):
    return [array for key, array in np.load(KINDS / f"{name}.npz").items() if key.startswith(letter)]


def assert_answers(model, name, letter):
    for got, wanted in zip(model.predict(recorded(name, "x")), recorded(name, letter), strict=True):
        assert_same(got, wanted, rtol=3e-4, atol=3e-4)


@pytest.mark.parametrize("name", [*TRAINED, "keras3_numeric_ops.keras"])
def test_predicts_as_keras_and_saves_or_refuses(s, tmp_path, name):
    model = s.load_model(KINDS / name)
    assert_answers(model, name, "y")
    if name.startswith("keras2"):
        with pytest.raises(FailedPreconditionError, match="hard_sigmoid"):
            model.save(tmp_path / "again.keras")
    else:
        model.save(tmp_path / "again.keras")
        assert_answers(s.load_model(tmp_path / "again.keras"), name, "y")


@pytest.mark.parametrize("name", TRAINED)
def test_trains_as_keras(s, name):
    model, targets = s.load_model(KINDS / name), [np.zeros_like(y) for y in recorded(name, "y")]
    model.compile(KerasObject("SGD", learning_rate=0.1), ["mse"] * len(targets))
    for _ in range(3):
        model.train_on_batch(recorded(name, "x"), targets)
    assert_answers(model, name, "t")


@pytest.mark.parametrize("window", ["hann", "hamming", "blackman", "blackmanharris", "bartlett", "boxcar"])
@pytest.mark.parametrize("periodic", [False, True])
def test_a_new_spectrogram_starts_as_a_fourier_transform(s, window, periodic):
    x = random.normal(size=(1, 6, 1)).astype("float32")
    layer = s.layer("STFTSpectrogram", mode="stft", frame_length=6, window=window, periodic=periodic)
    taper = scipy.signal.get_window(window, 6, periodic)
    spectrum = np.fft.rfft(x.ravel() * taper / np.linalg.norm(taper), 8)
    np.testing.assert_allclose(layer(s.constant(x)).numpy().ravel(), [*spectrum.real, *spectrum.imag], atol=1e-5)


def test_a_stateful_conv_lstm_goes_on_where_it_stopped(s):
    x = random.normal(size=(2, 4, 5, 1)).astype("float32")
    whole, in_halves = (
        s.sequential([s.placeholder((2, None, 5, 1)), s.layer("ConvLSTM1D", filters=2, kernel_size=2, stateful=kept)])
        for kept in (False, True)
    )
    in_halves.set_weights(whole.get_weights())
    in_halves.predict(x[:, :2])
    assert_same(in_halves.predict(x[:, 2:]), whole.predict(x), atol=1e-6)


@pytest.mark.parametrize("option", ["dropout", "recurrent_dropout"])
def test_a_conv_lstm_drops_only_in_training(s, option):
    layer = s.layer("ConvLSTM2D", filters=3, kernel_size=2, strides=2, **{option: 0.5})
    x = s.constant(random.normal(size=(2, 3, 6, 6, 2)).astype("float32"))
    assert_same(layer(x).numpy(), layer(x).numpy())
    assert np.abs(layer(x, training=True).numpy() - layer(x).numpy()).max() > 1e-3


def test_each_gate_has_its_own_dropout_mask(s):
    shapes = {"x": (1, 3, 4, 1), "k": (1, 1, 4), "r": (1, 1, 4)}
    inputs = {name: random.normal(size=shape) for name, shape in shapes.items()}
    masks = "broadcast_to(reshape([2.0, 0, 1, 3], (4, 1, 1, 1)), (4, 1, 4, 1))"
    got = s.eval(f"rnn.conv_lstm(x, k, r, dropout_masks={masks}, recurrent_dropout_masks={masks})[1]", inputs)
    assert_same(got, s.eval("rnn.conv_lstm(x, k * [2, 0, 1, 3], r * [2, 0, 1, 3])[1]", inputs), atol=1e-12)
