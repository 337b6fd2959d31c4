import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from proxy import Proxy, lose_answer, overloaded, silent
from support import serve_folder

import tensord
from tensord import v1


@pytest.fixture
def proxy(server):
    with Proxy(server.grpc) as running:
        yield running


@pytest.fixture
def proxied(proxy):
    with tensord.Client(proxy.address) as client:
        yield client


@pytest.fixture
def s(proxied):
    with proxied.create_session() as session:
        yield session


def test_every_call_names_its_session_and_a_graph_takes_one(proxy, s):
    v = s.variable(np.zeros(1 << 20))
    assert (v[0] + 1 + v.shape[0]).numpy() == 1 + (1 << 20)
    assert proxy.names() == ["CreateSession", "Upload", "Eval"]
    assert {metadata["tensord-session"] for _, metadata in proxy.calls} == {s.name}


def test_a_write_whose_answer_is_lost_is_applied_once(proxy, s):
    count = s.variable(0)
    step = s.function([], count, {count: count + 1})
    for name in "Assign", "Call", "Eval":
        proxy.faults[name] = [lose_answer(), lose_answer()]
    count.assign_add(1)
    assert (step(), s.eval(count, updates={count: count + 1}), int(count)) == (1, 2, 3)


def test_creating_and_deleting_a_session_survive_a_lost_answer(proxy, proxied):
    proxy.faults.update(CreateSession=[lose_answer()], DeleteSession=[lose_answer()])
    proxied.create_session().delete()
    assert proxy.names() == ["CreateSession"] * 2 + ["DeleteSession"] * 2


def test_without_an_id_only_reads_and_refused_writes_are_repeated(proxy, proxied):
    with proxied.create_session(ephemeral=True) as s:
        count = s.variable(0)
        proxy.faults.update(Assign=[overloaded, lose_answer()], Eval=[lose_answer()])
        with pytest.raises(tensord.UnavailableError):
            count.assign_add(1)
        assert int(count) == 1


def test_gives_up_when_its_wait_is_spent(proxy):
    with tensord.connect(proxy.address, retry=tensord.RetryPolicy(max_wait=0.1)) as s:
        proxy.faults["Eval"] = [overloaded] * 100
        with pytest.raises(tensord.ResourceExhaustedError) as raised:
            s.eval("1")
        assert (raised.value.retry_after, "Download" in proxy.names()) == (0.01, False)
        proxy.faults["GetUid"] = [lose_answer()] + [overloaded] * 100
        with pytest.raises(tensord.UnavailableError, match="may have been applied"):
            s.get_uid()


def test_transfers_start_over_but_their_progress_does_not(proxy, s, tmp_path):
    (tmp_path / "source").write_bytes(os.urandom(3 << 20))
    proxy.faults.update(UploadFile=[lose_answer()], DownloadFile=[lose_answer(after=3)])
    seen = []
    with tensord.call_options(progress=lambda progress: seen.append(progress.done_bytes >> 20)):
        s.upload_file(tmp_path / "source", "f")
        s.download_file("f", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == (tmp_path / "source").read_bytes()
    assert (seen, len(proxy.calls)) == ([1, 2, 3] * 2, 5)


def test_a_fit_goes_on_and_trains_no_epoch_twice(proxy, s):
    model = s.sequential([s.placeholder((None, 1)), s.layer("Dense", units=1)])
    model.compile("sgd", "mse")
    proxy.faults["Fit"] = [lose_answer(after=2)]
    assert model.fit(np.ones((4, 1)), np.ones((4, 1)), epochs=5).epoch == [0, 1, 2, 3, 4]
    assert (proxy.names().count("Fit"), int(model["optimizer"]["iterations"])) == (2, 5)


def test_every_kind_of_call_times_out(proxy, s, tmp_path):
    calls = {
        "GetConfig": s.floatx,
        "Upload": lambda: s.variable(np.zeros(8 << 20)),
        "UploadFile": lambda: s.upload_file(os.devnull, "f"),
        "DownloadFile": lambda: s.download_file("f", tmp_path / "f"),
    }
    for name, call in calls.items():
        proxy.faults[name] = [silent]
        with pytest.raises(tensord.DeadlineExceededError, match="raise the timeout"), tensord.call_options(timeout=0.2):
            call()


def test_a_repeated_fit_trains_no_epoch_twice_however_long_it_took(tmp_path):
    def fit(s, epochs):
        data = v1.Dataset(x=["ones((4, 1))"], y=["ones((4, 1))"])
        request = v1.FitRequest(request_id="once", model="m", data=data, epochs=epochs)
        with s._remote.transport.responses(request, v1.FitResponse) as reports:
            epochs = [report.epoch for report in reports if report.committed]
        return epochs, int(s["m"]["optimizer"]["iterations"])

    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
        s.sequential([s.placeholder((None, 1)), s.layer("Dense", units=1)], name="m").compile("sgd", "mse")
        assert fit(s, 3) == ([0, 1, 2], 3)
    with closing(sqlite3.connect(tmp_path / "tensord.sqlite")) as store, store:
        for table in "receipts", "applied_requests":  # The next epoch took two hours.
            store.execute(f"UPDATE {table} SET expires = expires - 2 * 3600 * 1000")
    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
        assert fit(s, 5) == ([0, 1, 2, 3, 4], 5)
