import gc
import os
import signal
import stat
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, eventually, serve

import tensord


@pytest.fixture(autouse=True)
def temporary(monkeypatch, tmp_path):
    """TMPDIR, here and in children. `tmp_path` is too long for a socket, and has to be made before this."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TENSORD_PROGRAM", str(PROGRAM))
        monkeypatch.delenv("TENSORD_SERVER", raising=False)
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def answers(client):
    return client.session().eval("6 * 7") == 42


def pid_of(client):
    return client._transport.channel._server._process.pid


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@contextmanager
def owner(then):
    """A program that starts a server, and goes on with `then`. Gives it and the server's pid."""
    program = f"""
import os, signal, sys, tensord
client = tensord.start_server()
print(client._transport.channel._server._process.pid, flush=True)
{then}
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], text=True, start_new_session=True, **pipes) as process:
        yield process, int(process.stdout.readline())


def test_it_is_private_quiet_and_leaves_nothing(temporary, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with tensord.connect_from_environment() as client:
        assert client.session().load_model(ROOT / "tests/data/models/digits.keras").count_params() > 0
        (folder,) = temporary.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert client.address == f"unix:{folder}/socket"
        tcp = {f"socket:[{line.split()[9]}]" for line in Path("/proc/net/tcp").read_text().splitlines()}
        assert not tcp & {os.path.basename(os.path.realpath(fd)) for fd in Path(f"/proc/{pid_of(client)}/fd").iterdir()}
    assert has_ended(pid_of(client))
    assert [*temporary.iterdir(), *tmp_path.iterdir()] == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["long" * 40, "50% #1?", "ü"])
def test_any_tmpdir_will_do(name, temporary, monkeypatch):
    (folder := temporary / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with tensord.start_server() as client:
        assert answers(client)
        assert len(list(folder.glob("*/socket"))) == 1
    assert list(folder.iterdir()) == []


def test_tensorctl_takes_its_address():
    with tensord.start_server() as client:
        client.session().variable(7, name="v")
        command = [Path(PROGRAM).with_name("tensorctl"), f"--server={client.address}", "eval", "6 * v"]
        assert subprocess.check_output(command, text=True) == "42\n"


def test_only_some_variables_apply(monkeypatch, capfd):
    for name in "LISTEN", "METRICS_LISTEN", "STORE", "TOKENS_FILE", "TLS_CERT", "MODEL_DIR", "MAX_NODES", "TLS":
        monkeypatch.setenv(f"TENSORD_{name}", "nonsense")
    monkeypatch.setenv("TENSORD_MEMORY_LIMIT", "64MiB")
    monkeypatch.setenv("TENSORD_LOG_LEVEL", "info")
    with tensord.connect_from_environment() as client:
        assert answers(client)
        with pytest.raises(tensord.ResourceExhaustedError):
            client.session().variable("random.normal((8000, 8000))")
    assert "serving gRPC on unix:" in capfd.readouterr().err


def test_a_named_server_is_used_with_its_credentials(tmp_path, temporary, monkeypatch):
    token = "t" * 32
    (tokens := tmp_path / "tokens").write_text(f"{token} acme admin\n")
    tokens.chmod(0o600)
    with serve(f"--tokens-file={tokens}") as server:
        monkeypatch.setenv("TENSORD_SERVER", server.grpc)
        monkeypatch.setenv("TENSORD_TOKEN", token)
        with tensord.connect_from_environment() as client:
            assert client.address == server.grpc
            assert answers(client)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_lost_server_is_reported_without_retries(number, temporary, monkeypatch):
    monkeypatch.setenv("TENSORD_LOG_LEVEL", "info")
    ending = "killed by SIGKILL" if number == signal.SIGKILL else "exited with status 0"
    with tensord.start_server(retry=tensord.RetryPolicy(max_wait=3600)) as client:
        assert answers(client)
        os.kill(pid_of(client), number)
        for _ in range(2):
            with pytest.raises(tensord.UnavailableError, match=rf"(?s)server is gone.*{ending}.*serving gRPC"):
                eventually(lambda: not answers(client))
        eventually(lambda: not any(temporary.iterdir()))


def test_a_call_under_way_learns_of_the_loss():
    with tensord.start_server() as client:
        assert answers(client)
        os.kill(pid_of(client), signal.SIGSTOP)
        threading.Timer(0.1, os.kill, (pid_of(client), signal.SIGKILL)).start()
        with pytest.raises(tensord.UnavailableError, match=r"server is gone.*SIGKILL"):
            answers(client)


def test_a_failure_to_start_says_why(temporary, monkeypatch):
    monkeypatch.setenv("TENSORD_THREADS", "many")
    with pytest.raises(tensord.UnavailableError, match=r"(?s)did not start.*status 2.*TENSORD_THREADS"):
        tensord.start_server()
    monkeypatch.setenv("TENSORD_PROGRAM", "/no/such/program")
    with pytest.raises(tensord.FailedPreconditionError, match="TENSORD_PROGRAM is '/no/such/program'"):
        tensord.start_server()
    assert list(temporary.iterdir()) == []


def test_the_program_is_looked_for_on_the_path(monkeypatch, tmp_path):
    monkeypatch.delenv("TENSORD_PROGRAM")
    monkeypatch.setitem(sys.modules, "tensord_server", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(tensord.FailedPreconditionError, match="install the tensord_server wheel"):
        tensord.start_server()
    (tmp_path / "tensord").symlink_to(PROGRAM)
    with tensord.start_server() as client:
        assert answers(client)


def test_it_outlives_its_thread_but_not_its_last_handle(temporary):
    with ThreadPoolExecutor() as pool:
        client = pool.submit(tensord.start_server).result()
    pid, variable = pid_of(client), client.session().variable(2)
    del client, pool
    gc.collect()
    assert variable.numpy() == 2
    del variable
    gc.collect()
    eventually(lambda: has_ended(pid))
    assert list(temporary.iterdir()) == []


def test_it_outlasts_forks_and_ctrl_c_and_serves_exit_handlers(temporary):
    then = """
for leave in sys.exit, lambda: (client.close(), sys.exit()):
    if os.fork() == 0:
        leave()
    os.wait()
signal.signal(signal.SIGINT, lambda *_: None)
os.killpg(0, signal.SIGINT)
print(client.session().eval("6 * 7"))
import atexit
atexit.register(lambda: print(client.session().eval("7 * 7")))
"""
    with owner(then) as (process, pid):
        assert process.stdout.read().split() == ["42", "49"]
        assert process.wait() == 0
    assert list(temporary.iterdir()) == []
    eventually(lambda: has_ended(pid))


@pytest.mark.parametrize("end", ["os.kill(os.getpid(), signal.SIGKILL)", "os.execvp('cat', ['cat'])"])
def test_it_ends_with_its_owner_though_a_fork_lives_on(end, temporary):
    with owner(f"if os.fork() == 0:\n    os._exit(len(sys.stdin.read()))\n{end}") as (_, pid):
        eventually(lambda: has_ended(pid))
        assert list(temporary.iterdir()) == []
