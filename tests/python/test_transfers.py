import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from recorded import assert_same
from support import serve

import tensord
from tensord import ops

MIB = 1 << 20


def floats(mebibytes):
    return np.arange(mebibytes * MIB // 4, dtype="float32")


def test_a_large_variable_goes_and_comes_in_chunks(s):
    value, seen = floats(65), []
    with tensord.call_options(progress=seen.append):
        variable = s.variable(value.astype(">f4")[::-1])
        assert np.array_equal(variable.numpy(), value[::-1])
        assert np.array_equal(variable.assign(value).numpy(), value)
    assert seen == [tensord.Progress(done * MIB, 65 * MIB) for done in range(1, 66)] * 4


def test_a_large_value_is_cast_and_leaves_nothing_behind(s):
    variable = s.variable(floats(5), "float64")
    assert_same(variable.numpy(), floats(5).astype(float))
    assert [info.name for info in s.describe().tensors] == [variable.name]


def test_large_sparse_results_and_those_of_functions_and_models(s):
    matrix = scipy.sparse.random(1000, 1000, 0.3, dtype="float32", random_state=0)
    sparse, empty, filler = s.eval([s.variable(matrix), "zeros(0)", ops.ones(17 * MIB)])
    assert ((sparse != matrix).nnz, empty.shape, filler.all()) == (0, (0,), True)

    a, b = s.placeholder((None, 1)), s.placeholder((None, 1), name="b")
    wide = ops.tile(a - b, (1, 17 * MIB))
    for result in s.function([a, b], wide)([[3]], b=[[1]]), s.model([a, b], wide).predict([np.eye(1) * 3, np.eye(1)]):
        assert (result.size, result.min(), result.max()) == (17 * MIB, 2, 2)


def test_feeds_and_constants_beyond_a_message_are_staged():
    with serve("--max-message-size=2MiB") as server, tensord.connect(server.grpc) as s:
        x, value = s.placeholder((None,)), floats(3)
        assert_same((x + value).numpy({x: value}), value * 2)
        assert_same(s.function(x, -x)(value), -value)
        assert_same(s.variable(value, name="v").assign(-value).numpy(), -value)
        with pytest.raises(tensord.InvalidArgumentError):
            (x + value[1:]).numpy({x: value})
        assert [info.name for info in s.describe().tensors] == [x.name, "v"]


def test_a_refused_upload_says_why(s):
    s.variable(0, name="taken")
    with pytest.raises(tensord.AlreadyExistsError):
        s.variable(floats(20), name="taken")


def test_an_upload_that_is_given_up_changes_nothing(s):
    with pytest.raises(ZeroDivisionError), tensord.call_options(progress=lambda _: 1 / 0):
        s.variable(floats(5), name="v")
    assert "v" not in s


def test_progress_is_shown_when_asked_for(s, capsys):
    s.variable(floats(5))
    assert capsys.readouterr().err == ""
    with tensord.call_options(progress=True):
        s.variable(floats(5))
    assert capsys.readouterr().err.endswith("\ruploading a tensor: 5.0 of 5.0 MiB (100%)\n")


@pytest.mark.parametrize("size", [0, 3 * MIB + 1])
def test_files(s, tmp_path, size):
    source, copy, link = tmp_path / "source", tmp_path / "copy", tmp_path / "link"
    source.write_bytes(os.urandom(size))
    copy.touch(0o600)
    link.symlink_to(copy)
    s.upload_file(source, "a/b")
    s.download_file("a/b", link)
    assert (copy.read_bytes(), copy.stat().st_mode & 0o777) == (source.read_bytes(), 0o600)
    assert (s.list_files("a/"), s.list_files("b")) == ({"a/b": size}, {})
    s.delete_files("a/b")
    with pytest.raises(tensord.NotFoundError):
        s.download_file("a/b", tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match="no/folder"):
        s.download_file("a/b", tmp_path / "no/folder")
    assert sorted(tmp_path.iterdir()) == [copy, link, source]


def test_pipes(s, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pipe.write_bytes, b"through a pipe")
        s.upload_file(pipe, "f")
        received = pool.submit(pipe.read_bytes)
        s.download_file("f", pipe)
        assert received.result() == b"through a pipe"
