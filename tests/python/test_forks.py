"""A forked process makes its calls through its parent."""

import multiprocessing

import pytest

import tensord


def in_fork(function):
    def run():
        try:
            theirs.send(function())
        except tensord.Error as error:
            theirs.send(error)

    mine, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    try:
        assert mine.poll(60)
        return mine.recv()
    finally:
        child.kill()
        child.join()


def test_a_fork_reads_and_writes_beside_its_parents_stream(s):
    w = s.variable([1.0, 2.0])
    with s.holder() as holder:
        (held,) = holder.eval([w * 2])
        assert in_fork(lambda: w.assign(held + 1).numpy().tolist()) == [3, 5]
        assert (w + held).numpy().tolist() == [5, 9]


@pytest.mark.parametrize(
    ("call", "error"),
    [(lambda s: s.eval("nothing"), tensord.NotFoundError), (lambda s: s.holder(), tensord.FailedPreconditionError)],
)
def test_a_fork_gets_its_errors(s, call, error):
    assert isinstance(in_fork(lambda: call(s)), error)
