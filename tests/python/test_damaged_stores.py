"""Whatever is done to the files of an SQLite store, a server gives the right values, gives DATA_LOSS, or names the
damage and does not start."""

import os
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import pytest
from support import serve, serve_until_killed

import tensord

FLIPS = int(os.environ.get("TENSORD_TEST_FLIPS", "60"))
DATABASE = "tensord.sqlite"
PAGE = 4096
LARGE = np.arange(300_000, dtype=np.int32)  # Two chunks.


@contextmanager
def client_on(folder, start=serve_until_killed):
    with (
        start("--store=sqlite", f"--data-dir={folder}") as server,
        tensord.Client(server.grpc, retry=tensord.RetryPolicy(max_wait=0)) as client,
    ):
        yield client


def contents(session, scratch):
    session.download_file("f", scratch / "received")
    described = session.describe()
    return (
        [tensor.name for tensor in described.tensors],
        described.epsilon,
        described.session.idle_timeout.seconds,
        session.eval("twice").tolist(),
        session.eval("large").tobytes(),
        (scratch / "received").read_bytes(),
    )


def observe(client, name, scratch):
    """All that a session holds, the answer to a retry, and the effects of a write."""
    session = client.session(name)
    held = contents(session, scratch)
    session.variable(1)
    return held, int(session["step"].call(request_id="once")), int(session.eval("count")), session.get_uid()


class Original:
    """A store as a kill leaves it and as a clean stop does, and what its sessions give."""

    def __init__(self, root):
        self.killed, self.stopped = root / "killed", root / "stopped"
        with client_on(self.stopped, serve) as client:
            for number, session in enumerate([client.session(), client.create_session("other", idle_timeout=9999)]):
                session.define(session.variable([1.0, number], name="w") * 2, name="twice")
                session.variable(LARGE + number, name="large")
                count = session.variable(number, name="count")
                session.function([], count, {count: count + 1}, name="step").call(request_id="once")
                session.set_epsilon(0.5)
                (root / "sent").write_text(f"file {number}")
                session.upload_file(root / "sent", "f")
                session.get_uid()
            shutil.copytree(self.stopped, self.killed)
        with client_on(shutil.copytree(self.stopped, root / "observed")) as client:
            self.listed = client.list_sessions()
            self.observed = {name: observe(client, name, root) for name in ("default", "other")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return Original(tmp_path_factory.mktemp("original"))


@pytest.fixture
def copy_of(tmp_path):
    def copy(source):
        shutil.rmtree(tmp_path / "store", ignore_errors=True)
        return shutil.copytree(source, tmp_path / "store")

    return copy


def sql(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def flip(path, bit):
    with path.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, bit // 8)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 1 << bit % 8]), bit // 8)


def outcome(folder, original, what):
    """Fails if the damage shows in any other way than these three."""
    with ExitStack() as stack:
        try:
            client = stack.enter_context(client_on(folder))
        except RuntimeError as refusal:
            assert "backup" in str(refusal) or "store format" in str(refusal), what
            return "refused"
        checks = [lambda: client.list_sessions() == original.listed]
        checks += [lambda n=name: observe(client, n, folder) == original.observed[n] for name in original.observed]
        result = "right"
        for check in checks:
            try:
                assert check(), what
            except tensord.DataLossError:
                result = "data loss"
            except tensord.Error as error:
                pytest.fail(f"{what}: {error!r}")
        return result


def test_an_undamaged_copy_is_right(original, copy_of):
    assert [outcome(copy_of(each), original, each) for each in (original.killed, original.stopped)] == ["right"] * 2


def test_any_row_may_be_lost(original, copy_of):
    outcomes = {}
    for table, key in sql(copy_of(original.stopped), "SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
        key = "session, request_id" if "WITHOUT ROWID" in key else "rowid"
        for row in range(sql(copy_of(original.stopped), f"SELECT count(*) FROM {table}")[0][0]):
            folder = copy_of(original.stopped)
            sql(folder, f"DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} LIMIT 1 OFFSET {row})")
            outcomes.setdefault(table, set()).add(outcome(folder, original, f"row {row} of {table}"))
    for table in "sessions", "records", "blob_uses", "chunks", "receipts":
        assert outcomes[table] == {"data loss"}, table
    assert outcomes["tenants"] == {"right"}


def test_any_bit_may_flip(original, copy_of):
    """Most of the file is free space or tensors' bytes, so the bits are drawn from the rest."""
    data = (original.stopped / DATABASE).read_bytes()
    pages = []
    for start in range(0, len(data), PAGE):
        header = start or 100
        if data[header] in (2, 5, 10, 13) and (cells := int.from_bytes(data[header + 3 : header + 5], "big")):
            content = start + int.from_bytes(data[header + 5 : header + 7], "big")
            pages.append([*range(start, header + 12 + 2 * cells), *range(content, start + PAGE)])
    draw = random.Random(1)
    outcomes = Counter()
    for _ in range(FLIPS):
        bit = 8 * draw.choice(draw.choice(pages)) + draw.randrange(8)
        folder = copy_of(original.stopped)
        flip(folder / DATABASE, bit)
        outcomes[outcome(folder, original, f"bit {bit}")] += 1
    print(outcomes)
    assert outcomes["data loss"] > 0


def test_a_header_that_forbids_writing_is_damage(original, copy_of):
    folder = copy_of(original.stopped)
    flip(folder / DATABASE, 8 * 18 + 6)
    assert outcome(folder, original, "the version for writers") != "right"


@pytest.mark.parametrize(
    ("damage", "is_harmless"),
    [
        ("UPDATE sessions SET lease_end = 1", False),
        ("UPDATE sessions SET name = CAST(name AS TEXT)", True),
        ("UPDATE records SET key = CAST(key AS TEXT) WHERE kind = 41", False),
        ("UPDATE records SET session = 3 - session WHERE kind = 41 AND session = 1", False),
        ("UPDATE blob_uses SET blob = (SELECT min(blob) FROM blob_uses WHERE kind = 11) WHERE kind = 11", False),
        ("UPDATE blob_uses SET size = 0 WHERE kind = 2", False),
        (
            "UPDATE chunks SET (checksum, data) = (SELECT checksum, data FROM chunks WHERE number) WHERE number",
            False,
        ),
        ("UPDATE receipts SET answer = x''", False),
        ("UPDATE receipts SET expires = 1", True),
        ("UPDATE tenants SET names = 1 << 50", True),
        ("DROP TABLE records", False),
    ],
)
def test_rows_may_be_changed(original, copy_of, damage, is_harmless):
    folder = copy_of(original.stopped)
    sql(folder, damage.replace("UPDATE", "UPDATE OR REPLACE"))
    assert (outcome(folder, original, damage) == "right") == is_harmless


@pytest.mark.parametrize(("source", "name"), [("stopped", DATABASE), ("killed", DATABASE + "-wal")])
def test_a_file_may_be_cut_or_deleted(original, copy_of, source, name):
    source = getattr(original, source)
    for size in None, 0, 1, 100, PAGE, 3 * PAGE + 1, (source / name).stat().st_size // 4:
        folder = copy_of(source)
        (folder / name).unlink() if size is None else os.truncate(folder / name, size)
        for attempt in range(2):  # The first must not destroy the evidence.
            assert outcome(folder, original, size) == "refused", (size, attempt)


def test_a_refusal_keeps_the_log_and_says_how_to_go_on(original, copy_of):
    folder = copy_of(original.killed)
    log = (folder / f"{DATABASE}-wal").read_bytes()
    os.truncate(folder / DATABASE, 0)
    with pytest.raises(RuntimeError, match="is empty"), client_on(folder):
        pass
    assert (folder / f"{DATABASE}-wal").read_bytes() == log

    folder = copy_of(original.killed)
    flip(folder / f"{DATABASE}-wal", 8 * 1000)
    with pytest.raises(RuntimeError, match=r"has lost its last|has no tables"), client_on(folder):
        pass
    shutil.copy(original.stopped / DATABASE, folder)
    for name in f"{DATABASE}-wal", "tensord.lock":
        (folder / name).unlink()
    assert outcome(folder, original, "restored") == "right"


@pytest.mark.parametrize(
    ("damage", "keeps_file"),
    [
        ("DELETE FROM records WHERE session = 1 AND kind = 40", True),
        ("UPDATE records SET message = x'00' WHERE session = 1 AND kind = 11", True),
        ("DELETE FROM sessions WHERE id = 1", True),
        ("UPDATE blob_uses SET size = 0 WHERE session = 1 AND kind = 2", False),
    ],
)
def test_a_damaged_session_takes_no_write_but_a_clear(original, copy_of, tmp_path, damage, keeps_file):
    folder = copy_of(original.stopped)
    sql(folder, damage)
    with client_on(folder) as client:
        session = client.session()
        for write in session.get_uid, lambda: session.variable(1), lambda: session.set_epsilon(1):
            with pytest.raises(tensord.DataLossError):
                write()
        assert observe(client, "other", tmp_path) == original.observed["other"]
        client.create_session().delete()
        session.clear_session()
        session.variable(5, name="w")
    with client_on(folder) as client:
        session = client.session()
        assert (session.eval("w"), session.epsilon(), "f" in session.list_files()) == (5, 0.5, keeps_file)
    assert sql(folder, "SELECT sessions, names, stored_bytes FROM tenants") == sql(
        folder, "SELECT count(*), sum(names), sum(stored_bytes) FROM sessions"
    )


@pytest.mark.parametrize(("kind", "warns"), [(40, False), (2, True)])
def test_a_clear_loses_no_file_in_silence(original, copy_of, kind, warns):
    folder = copy_of(original.stopped)
    sql(folder, f"DELETE FROM records WHERE kind = {kind}")
    with client_on(folder) as client:
        if warns:
            with pytest.raises(tensord.DataLossError, match="clear it again"):
                client.session().clear_session()
        client.session().clear_session()
        assert list(client.session().list_files()) == ([] if warns else ["f"])


def test_a_session_whose_row_is_lost_can_be_deleted(original, copy_of):
    folder = copy_of(original.stopped)
    sql(folder, "DELETE FROM sessions WHERE id = 2")
    with client_on(folder) as client:
        with pytest.raises(tensord.DataLossError, match="'other'"):
            client.list_sessions()
        client.session("other").delete()
        assert client.list_sessions() == original.listed[:1]
    assert sql(folder, "SELECT DISTINCT session FROM records") == [(1,)]
