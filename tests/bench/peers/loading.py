"""How soon a fresh server answers from a model file, and how much memory it then holds."""

import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from workloads import Workload

RUNS = 5
WARM_CALLS = 3  # Weights are packed by then.
SETTLE_SECONDS = 3.0  # The server gives freed memory back once it has been quiet for a while.
MOST_SECONDS = 1.0
MOST_MEMORY = 2.5


def address_of(server: subprocess.Popen[str]) -> str:
    assert server.stderr is not None
    for line in server.stderr:
        if found := re.search(r"serving gRPC on ([0-9.:]+)", line):
            return found[1]
    raise RuntimeError("the server did not start")


def measure_once(programs: Path, workload: Workload, folder: Path, store: str) -> tuple[float, float]:
    """Seconds from the start of the upload to the first answer, and resident memory as a multiple of the weights."""
    with tempfile.TemporaryDirectory() as data:
        flags = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", f"--store={store}", f"--data-dir={data}"]
        with subprocess.Popen([programs / "tensord", *flags], stderr=subprocess.PIPE, text=True) as server:
            try:
                client = [str(programs / "tensorctl"), f"--server={address_of(server)}"]
                ask = [*client, "eval", "argmax(m(x))", f"--feed=x={workload.sample_file(folder, 0)}"]
                start = time.perf_counter()
                loaded = subprocess.check_output(
                    [*client, "model", "load", workload.keras_file(folder), "--as=m"], text=True
                )
                subprocess.check_output(ask)
                seconds = time.perf_counter() - start
                for _ in range(WARM_CALLS):
                    subprocess.check_output(ask)
                time.sleep(SETTLE_SECONDS)
                resident = re.findall(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())[0]
                return seconds, 1024 * int(resident) / (4 * int(re.findall(r"(\d+) params", loaded)[0]))
            finally:
                server.kill()


def report(programs: Path, workload: Workload, folder: Path, store: str) -> str:
    runs = [measure_once(programs, workload, folder, store) for _ in range(RUNS)]
    seconds, memory = (statistics.median(figures) for figures in zip(*runs, strict=True))
    return (
        f"{workload.name} with --store={store}: first answer after {seconds:.2f} s"
        f"{'' if seconds < MOST_SECONDS else ', missed'}; "
        f"resident memory {memory:.2f} times the weights{'' if memory < MOST_MEMORY else ', missed'}"
    )
