"""Each way of running a stateful layer moves its state on, or is refused."""

import numpy as np
import pytest
from proxy import Proxy, lose_answer

import tensord

X = np.ones((1, 2, 1), "float32")


def summing(s, before=()):
    """Its state and its output are the sum of all inputs so far."""
    ones = {"kernel_initializer": "ones", "recurrent_initializer": "ones"}
    layer = s.layer("SimpleRNN", units=1, activation=None, stateful=True, name="total", **ones)
    return s.sequential([s.placeholder(X.shape), *before, layer], name="m")


def state(s):
    return s.eval('m["total"]["state_0"]').item()


def test_predicting_carries_the_state_until_a_reset(s):
    model = summing(s)
    assert [model.predict(X).item() for _ in range(2)] == [2, 4]
    assert model.predict(np.ones((3, 2, 1)), batch_size=1).ravel().tolist() == [6, 8, 10]
    assert s.object({"inner": model})["inner"].predict(X).item() == 12
    model.reset_states()
    assert model.predict(X).item() == 2
    model["total"].reset_states()
    assert state(s) == 0


def test_each_evaluation_of_a_call_is_a_step(s):
    model = summing(s)
    x = s.placeholder(X.shape, name="x")
    y = s.define(model(x) * 10)
    assert state(s) == 0
    assert s.eval("m(x)", feeds={x: X}).item() == 2
    assert [each.item() for each in s.eval([y, y + 1], feeds={x: X})] == [40, 41]
    assert s.function(x, y)(X).item() == 60
    kept = s.variable(model(X))
    assert kept.numpy().item() == 8
    assert kept.assign(model(X)).numpy().item() == 10
    assert (s.eval(y + 1, feeds={y: [[0]]}).item(), state(s)) == (1, 10)


def test_an_update_of_the_state_wins_over_the_step(s):
    model = summing(s)
    assert (s.eval(model(X), updates={'m["total"]["state_0"]': [[7.0]]}).item(), state(s)) == (2, 7)


def test_evaluating_and_training_carry_it_over_their_batches(s):
    model = summing(s)
    model.compile(tensord.KerasObject("SGD", learning_rate=0.0), "mae")
    x, y = np.ones((2, 2, 1)), np.zeros((2, 1))
    assert (model.evaluate(x, y, batch_size=1)["loss"], state(s)) == (3, 4)
    history = model.fit(x, y, batch_size=1, validation_data=(x, y)).history
    assert (history, state(s)) == ({"loss": [7], "val_loss": [11]}, 12)


def test_moving_averages_stay(s):
    model = summing(s, [s.layer("BatchNormalization", name="norm")])
    s.eval(model(X * [[[1], [3]]], training=True))
    assert model["norm"]["moving_mean"].numpy().item() == 0


def test_what_has_no_one_next_state_is_refused(s):
    model = summing(s, [s.layer("Dropout", rate=0.5)])
    model.compile("sgd", "mae")
    with pytest.raises(tensord.InvalidArgumentError, match="called twice"):
        s.eval(model(X) + model(X * 2))
    with pytest.raises(tensord.InvalidArgumentError, match="random numbers"):
        s.eval(model(X, training=True))
    with pytest.raises(tensord.FailedPreconditionError, match="the data calls the stateful 'm'"):
        model.evaluate(X, model(X))
    assert state(s) == 0


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_call_whose_answer_is_lost_is_one_step(server, ephemeral):
    with (
        Proxy(server.grpc) as proxy,
        tensord.Client(proxy.address) as client,
        client.create_session(ephemeral=ephemeral) as s,
    ):
        model = summing(s)
        model.compile("sgd", "mae")
        proxy.faults.update(Eval=[lose_answer()], EvaluateModel=[lose_answer()])
        assert (s.eval(model(X)).item(), model.evaluate(X, [[0.0]])["loss"], state(s)) == (2, 4, 4)
