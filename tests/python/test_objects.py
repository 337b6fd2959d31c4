import numpy as np
import pytest

import tensord
from tensord import initializers


def test_edges(s):
    root, v = s.object(name="root"), s.variable([1, 2])
    odd = 'a"b\\c\r\n é'
    root[odd] = v
    items = root.add_object("items", "list")
    items.append(v)
    items.append(s.object({"v": v}, kind="dict"))
    assert (list(root), odd in root, root[odd][1].numpy()) == ([odd, "items"], True, 2)
    assert (root.kind, items.kind, items[-1].kind) == ("object", "list", "dict")
    assert [type(item) for item in items] == [tensord.Variable, tensord.Object]
    assert (len(root.list_objects()), root.count_params()) == (4, 2)
    with pytest.raises(tensord.AlreadyExistsError):
        root.attach("items", v)
    kept = s.name_object(items, "kept")
    del root["items"]
    assert kept.keys() == ["0", "1"]
    with pytest.raises(LookupError):
        root["items"]


def test_initial_values(s):
    root = s.object()
    given = {
        "text": ((2,), None, "ones", [1, 1], "float32"),
        "number": ((), None, 3, 3, "float32"),
        "list": ((), "float64", [0.1, np.inf], [0.1, np.inf], "float64"),
        "array": ((), None, np.array([1], "int8"), [1], "int8"),
        "tensor": ((), None, s.variable([4.0]), [4], "float32"),
        "constant": ((2,), None, initializers.Constant(np.float32(0.5)), [0.5, 0.5], "float32"),
        "default": ((1,), np.int64, None, [0], "int64"),
    }
    for name, (shape, dtype, initializer, wanted, wanted_dtype) in given.items():
        variable = root.add_variable(name, shape, dtype, initializer)
        assert (variable.numpy().tolist(), variable.dtype) == (wanted, wanted_dtype), name
    root["text"].assign([0, 0])
    assert s.run_initializers(root) == len(root.gather_initializers()) == len(given)
    assert root["text"].numpy().tolist() == [1, 1]


def test_each_initializer_has_the_servers_name_and_defaults(s):
    classes = [each for name, each in vars(initializers).items() if name[0] != "_" and isinstance(each, type)]
    classes = [each for each in classes if initializers.Initializer in each.__mro__[1:]]
    assert len(classes) == 15
    for each in classes:
        seed = {"seed": 1} if hasattr(each, "seed") else {}
        text = f"{each.__name__}({'seed=1' * len(seed)})"
        ours, servers = (s.add_variable("v", (3, 3), initializer=initial).numpy() for initial in (each(**seed), text))
        np.testing.assert_array_equal(ours, servers)


def test_slots(s):
    optimizer, v = s.object(), s.variable([1.0, 2.0])
    assert optimizer.add_slot(v, "m").numpy().tolist() == [0, 0]
    optimizer.add_slot(v, "v", 0.5)
    assert optimizer.get_slot(v, "v").numpy().tolist() == [0.5, 0.5]


def test_templates_capture_within_their_block(s):
    block = s.template("block")
    with tensord.capture_dependencies(block):
        s.add_variable("block/w", (3,))
        s.add_variable("other/w", (3,))
    s.add_variable("block/late", (3,))
    assert block.keys() == ["w"]


def test_is_stale_after_a_clear(s):
    root = s.object(name="root")
    s.clear_session()
    s.object(name="root")
    with pytest.raises(tensord.FailedPreconditionError):
        root.add_variable("v")
