import ast
import graphlib
import importlib
import re
import subprocess
import sys
from importlib.util import resolve_name

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from support import PROGRAM, ROOT, serve

import tensord


def test_version_and_licence_are_the_projects():
    assert f"project(tensord VERSION {tensord.__version__} " in (ROOT / "CMakeLists.txt").read_text()
    assert (ROOT / "client/python/LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_the_keras_backend_depends_on_what_the_client_inside_it_does():
    client, backend = (
        set(ast.literal_eval(re.search(r"^dependencies = (\[.*?\])", path.read_text(), re.MULTILINE | re.DOTALL)[1]))
        for path in (ROOT / "client/python/pyproject.toml", ROOT / "client/keras/pyproject.toml")
    )
    assert client < backend


def imported_modules(path, package, modules):
    """Counts imports in functions and under TYPE_CHECKING too. `from a import b` needs `a.b` if that is a module."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{source}.{alias.name}") in modules else source for alias in node.names)


def test_no_modules_import_each_other_in_a_circle():
    sources = ROOT / "client/python/src"
    paths, packages = {}, {}
    for path in sources.glob("tensord/**/*.py"):
        parts = path.relative_to(sources).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        paths[module], packages[module] = path, ".".join(parts[:-1])
    imports = {module: set(imported_modules(path, packages[module], paths)) for module, path in paths.items()}
    assert "tensord.ops" in imports["tensord"]
    graphlib.TopologicalSorter(imports).prepare()  # Its CycleError lists the circle.


def without_json_names(file):
    """protoc leaves these out of generated code."""
    return re.sub(r" *json_name: .*\n", "", str(file))


def test_the_messages_are_up_to_date(tmp_path):
    output = tmp_path / "descriptors"
    sources = sorted((ROOT / "proto/tensord/v1").glob("*.proto"))
    subprocess.run(["protoc", f"--proto_path={ROOT / 'proto'}", f"--descriptor_set_out={output}", *sources], check=True)
    for wanted in FileDescriptorSet.FromString(output.read_bytes()).file:
        module = importlib.import_module(wanted.name.removesuffix(".proto").replace("/", ".") + "_pb2")
        ours = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        assert without_json_names(ours) == without_json_names(wanted), "run ./dev build update_python_messages"
        assert all(hasattr(tensord.v1, message.name) for message in wanted.message_type)


def test_a_program_needs_no_scipy_and_leaves_no_status_behind(s):
    program = f"""
import sys, tensord
s = tensord.connect("{s.client.address}", "{s.name}")
status = s.checkpoint(v=s.variable([1.0])).read(None)
assert "scipy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60).stderr == ""
    assert list(s.describe().objects) == ["object"]


def test_the_manuals_examples_run_and_print_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TENSORD_PROGRAM", str(PROGRAM))
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    for page in "docs/python.md", "client/python/README.md":
        program = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
        checked = []

        def check(*values, lines=program.splitlines(), checked=checked):  # noqa: B008
            comment = lines[sys._getframe(1).f_lineno - 1].partition("  # ")[2]
            assert " ".join(map(str, values)).split() == comment.split()
            checked.append(comment)

        with serve() as server:
            exec(program.replace("127.0.0.1:50051", server.grpc), {"print": check})
        assert len(checked) == program.count("print(") > 0
