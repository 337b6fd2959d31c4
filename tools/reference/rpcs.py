"""The reference of services and messages, from the comments in proto/."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
)
from tables import table

# In the order in which a newcomer meets them. Any other file comes after these.
FILE_ORDER = [
    "session_service",
    "tensor_service",
    "model_service",
    "object_service",
    "checkpoint_service",
    "file_service",
]

# SessionService's comment explains these once.
COMMON_FIELDS = ["session", "generation", "request_id"]


@dataclass(frozen=True)
class Place:
    """A declaration in a file, by its path of field numbers and positions in the file's descriptor."""

    comments: dict[tuple[int, ...], str]
    path: tuple[int, ...] = ()

    @property
    def comment(self) -> str:
        return self.comments.get(self.path, "")

    def at(self, field_number: int, position: int) -> "Place":
        return Place(self.comments, (*self.path, field_number, position))


def read_protos(protoc: Path, folder: Path) -> list[FileDescriptorProto]:
    def rank(path: Path) -> tuple[int, bool, Path]:
        place = FILE_ORDER.index(path.stem) if path.stem in FILE_ORDER else len(FILE_ORDER)
        return place, path.parts[0] != "tensord", path

    names = [str(path) for path in sorted((path.relative_to(folder) for path in folder.rglob("*.proto")), key=rank)]
    with tempfile.NamedTemporaryFile() as output:
        command = [str(protoc), "-I.", "--include_source_info", f"--descriptor_set_out={output.name}", *names]
        subprocess.run(command, cwd=folder, check=True)
        files = FileDescriptorSet.FromString(Path(output.name).read_bytes()).file
    return sorted(files, key=lambda file: names.index(file.name))


class RpcReference:
    def __init__(self, files: list[FileDescriptorProto]) -> None:
        self._files = files
        self._types = {name: (body, place) for file in files for name, body, place in _file_types(file)}
        # A request or a response is shown under its RPC, and any other type under a heading of its own.
        self._rpc_of = {
            name: method.name
            for file in files
            for service in file.service
            for method in service.method
            for name in (method.input_type, method.output_type)
        }

    def text(self) -> str:
        services = [(file, i) for file in self._files for i in range(len(file.service))]
        parts = [table(["Service", "RPCs"], (_contents(file, i) for file, i in services))]
        for file, i in services:
            parts += self._service(file, i)
        parts.append("## Messages and enums")
        for name in sorted(self._types.keys() - self._rpc_of.keys(), key=_short):
            parts += self._type(name)
        return "\n\n".join(filter(None, parts))

    def _service(self, file: FileDescriptorProto, position: int) -> Iterator[str]:
        service, place = file.service[position], _root(file).at(file.SERVICE_FIELD_NUMBER, position)
        yield f"## {service.name}"
        yield f"In the package `{file.package}`, from [{Path(file.name).name}](../proto/{file.name})."
        yield self._prose(place.comment)
        for i, method in enumerate(service.method):
            yield f"### {method.name}"
            yield self._prose(place.at(service.METHOD_FIELD_NUMBER, i).comment)
            yield from self._request_and_response(method)

    def _request_and_response(self, method: MethodDescriptorProto) -> Iterator[str]:
        request, response = self._fields(method.input_type), self._fields(method.output_type)
        common = [row for row in request if row[0].strip("`") in COMMON_FIELDS and not row[2]]
        if common:
            yield "Takes " + ", ".join(row[0] for row in common) + "."
        for name, side, streams, rows in [
            (method.input_type, "request", method.client_streaming, [row for row in request if row not in common]),
            (method.output_type, "response", method.server_streaming, response),
        ]:
            yield self._prose(self._types[name][1].comment)
            if rows:
                yield table([f"Each {side} of a stream" if streams else side.capitalize(), "Type", "Meaning"], rows)

    def _type(self, name: str) -> Iterator[str]:
        body, place = self._types[name]
        yield f"### {_short(name)}"
        yield self._prose(place.comment)
        if isinstance(body, EnumDescriptorProto):
            comments = (place.at(body.VALUE_FIELD_NUMBER, i).comment for i in range(len(body.value)))
            rows = ([f"`{value.name}`", self._prose(text)] for value, text in zip(body.value, comments, strict=True))
            yield table(["Value", "Meaning"], rows)
        elif body.field:
            yield table(["Field", "Type", "Meaning"], self._fields(name))

    def _fields(self, name: str) -> list[list[str]]:
        message, place = self._types[name]
        assert isinstance(message, DescriptorProto)
        return [
            [
                f"`{field.name}`",
                self._field_type(message, field),
                self._prose(place.at(message.FIELD_FIELD_NUMBER, i).comment),
            ]
            for i, field in enumerate(message.field)
        ]

    def _field_type(self, message: DescriptorProto, field: FieldDescriptorProto) -> str:
        for entry in message.nested_type:
            if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
                return "map of " + " to ".join(self._field_type(entry, part) for part in entry.field)
        kind = (
            self._type_link(field.type_name) if field.type_name else field.Type.Name(field.type)[len("TYPE_") :].lower()
        )
        if field.proto3_optional:
            return f"optional {kind}"
        if field.HasField("oneof_index"):
            return f"{kind}, in the oneof `{message.oneof_decl[field.oneof_index].name}`"
        return f"repeated {kind}" if field.label == field.LABEL_REPEATED else kind

    def _type_link(self, name: str) -> str:
        if name not in self._types:
            return name.removeprefix(".")
        return _link(_short(name), self._rpc_of.get(name, _short(name)))

    def _prose(self, comment: str) -> str:
        """A paragraph becomes a line, an indented definition an item of a list, and a message's name a link."""
        text = re.sub(r"(?<=\S)\n (?=\S)", " ", comment).replace("\n\n ", "\n\n").strip()
        text = re.sub(r"\n {3}(\w+) +", r"\n- `\1`: ", text)
        return re.sub(r"`(\w+)`", self._link_if_type, text)

    def _link_if_type(self, word: re.Match[str]) -> str:
        name = f".tensord.v1.{word[1]}"
        return self._type_link(name) if name in self._types else word[0]


def _contents(file: FileDescriptorProto, position: int) -> list[str]:
    service = file.service[position]
    return [_link(service.name, service.name), ", ".join(_link(rpc.name, rpc.name) for rpc in service.method)]


def _link(text: str, heading: str) -> str:
    return f"[{text}](#{heading.lower().replace('.', '')})"


def _short(name: str) -> str:
    """A type's name without its package, which has no capitals."""
    return re.sub(r"^[^A-Z]*", "", name)


def _root(file: FileDescriptorProto) -> Place:
    return Place({tuple(location.path): location.leading_comments for location in file.source_code_info.location})


def _file_types(file: FileDescriptorProto) -> Iterator[tuple[str, DescriptorProto | EnumDescriptorProto, Place]]:
    yield from _types(f".{file.package}", _root(file), file.MESSAGE_TYPE_FIELD_NUMBER, file.message_type)
    yield from _types(f".{file.package}", _root(file), file.ENUM_TYPE_FIELD_NUMBER, file.enum_type)


def _types(
    scope: str, parent: Place, field_number: int, bodies: Iterable[DescriptorProto | EnumDescriptorProto]
) -> Iterator[tuple[str, DescriptorProto | EnumDescriptorProto, Place]]:
    for i, body in enumerate(bodies):
        name, place = f"{scope}.{body.name}", parent.at(field_number, i)
        if isinstance(body, EnumDescriptorProto):
            yield name, body, place
        elif not body.options.map_entry:
            yield name, body, place
            yield from _types(name, place, body.NESTED_TYPE_FIELD_NUMBER, body.nested_type)
            yield from _types(name, place, body.ENUM_TYPE_FIELD_NUMBER, body.enum_type)
