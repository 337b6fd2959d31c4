import numpy as np
import pytest

import tensord
from tensord import ops


@pytest.fixture
def difference(s):
    x, y = s.placeholder((None,), name="x"), s.placeholder((None,), name="y")
    return s.function([x, y], x - y)


def test_takes_inputs_by_position_by_name_or_in_a_list(difference):
    for result in difference([3], [1]), difference(y=[1], x=np.array([3.0])), difference([np.array([3]), [1]]):
        assert result.tolist() == [2]
    with pytest.raises(tensord.InvalidArgumentError):
        difference([1], [2], [3])


def test_one_input_in_a_list_is_told_from_a_batch_of_one(s):
    x = s.placeholder((None, 2))
    f = s.function([x], [x * 2])
    for given in np.ones((1, 2)), [np.ones((1, 2))], [np.ones(2)], [[1, 1]]:
        assert [result.tolist() for result in f(given)] == [[[2, 2]]]


def test_is_an_op_for_tensors(s, difference):
    v = s.variable([3.0])
    assert ops.gradients(difference(v, y=[1.0]) ** 2, [v])[0].numpy().tolist() == [4]
    x = s["x"]
    low, high = s.function(x, [x - 1, x + 1])(v)
    assert s.eval([low, high]) == [2, 4]


def test_does_not_hide_the_op_of_its_name(s):
    x = s.placeholder(())
    s.function(x, x * 0, name="add")
    assert (s.variable(1.0) + 1).numpy() == 2


def test_a_request_id_applies_updates_once(s):
    count = s.variable(0)
    step = s.function([], count, {count: count + 1})
    assert [step(), step.call(request_id="a"), step.call(request_id="a"), step()] == [0, 1, 1, 2]
    assert step.explain().steps
    assert (int(count), list(step.info.updates)) == (3, [count.name])


def test_is_stale_after_a_clear(s, difference):
    s.clear_session()
    for use in lambda: difference([1], [1]), lambda: difference(ops.ones(1), [1.0]).numpy():
        with pytest.raises(tensord.FailedPreconditionError):
            use()
