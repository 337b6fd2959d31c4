"""Each name in the tables of docs/keras.md exists."""

import inspect
import os
import re
import subprocess
from functools import reduce

import pytest
from pages import ROOT, prose

import tensord

COLUMNS = ["Theirs", "RPC", "C++", "Python", "tensorctl"]
ROWS = [line.split("|")[1:-1] for line in prose(ROOT / "docs/keras.md").splitlines() if line.startswith("|")]


def names(column: str) -> list[str]:
    cells = (row[COLUMNS.index(column)] for row in ROWS if len(row) == len(COLUMNS))
    found = sorted({name for cell in cells for name in re.findall(r"`([^`]+)`", cell)})
    assert found
    return found


def source(pattern: str) -> str:
    """Those files, without their comments."""
    return re.sub(r"//.*", "", "".join(path.read_text("utf-8") for path in ROOT.glob(pattern)))


def declares(text: str, name: str) -> bool:
    """Whether `name` is a word of `text`, or for `Type::member` or `Type.member`, of that type's body."""
    *scope, word = re.split(r"::|\.", name)
    if scope:
        body = re.search(rf"^(class|struct|message) {scope[0]}\b[^;{{]*{{.*?^}}", text, re.MULTILINE | re.DOTALL)
        text = body[0] if body else ""
    return re.search(rf"\b{re.escape(word)}\b", text) is not None


def test_the_rpcs_and_their_fields_exist() -> None:
    protos = source("proto/tensord/v1/*.proto")
    assert [name for name in names("RPC") if not declares(protos, name.replace(".", "Request."))] == []


def test_every_rpc_is_listed() -> None:
    listed = {name.partition(".")[0] for name in names("RPC")}
    assert set(re.findall(r"rpc (\w+)", source("proto/tensord/v1/*.proto"))) - listed == set()


def test_the_cpp_names_exist() -> None:
    headers = source("client/include/tensord/*.h")
    assert [name for name in names("C++") if not declares(headers, name)] == []


@pytest.mark.parametrize("name", names("Python"))
def test_the_python_name_exists(name: str) -> None:
    *scope, attribute = name.split(".")
    owner = reduce(getattr, scope, tensord)
    assert hasattr(owner, attribute) or f"self.{attribute} = " in inspect.getsource(owner)


@pytest.mark.parametrize("line", names("tensorctl"))
def test_the_command_exists(line: str) -> None:
    command, *flags = re.split(r" (?=--)", line)
    shown = subprocess.check_output([os.environ["TENSORCTL"], *command.split(), "--help"], text=True)
    assert f"tensorctl {command} " in " ".join(shown.split())
    assert set(flags) <= set(re.findall(r"--[\w-]+", shown))
