"""Writes tests/data/model_files: odd and hostile files for the reader. Needs h5py and NumPy."""

import io
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

FOLDER = Path(__file__).parent.parent / "data" / "model_files"


def hdf5(fill: Callable[[h5py.File], object], config: str | None = "{}") -> bytes:
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        if config is not None:
            file.attrs["model_config"] = config
        fill(file)
    return image.getvalue()


def zipped(members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    image = io.BytesIO()
    with zipfile.ZipFile(image, "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, method)
    return image.getvalue()


def keras(weights: bytes, folder: str = "", method: int = zipfile.ZIP_DEFLATED) -> bytes:
    members = {"metadata.json": b'{"keras_version": "3.0.0"}', "config.json": b"{}", "model.weights.h5": weights}
    return zipped({folder + name: content for name, content in members.items()}, method)


def varied(file: h5py.File) -> None:
    for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
        file[f"little/{np.dtype(dtype).name}"] = np.array([1, 0, 100], "<" + dtype)
        file[f"big/{np.dtype(dtype).name}"] = np.array([1, 0, 100], ">" + dtype)
    file["bool"] = np.array([True, False, True])
    file["bfloat16"] = np.array([0x3F80, 0, 0x42C8], "<u2").view("V2")
    file["bfloat16"].attrs["dtype"] = "bfloat16"
    file["scalar"] = np.int64(7)
    file["empty"] = np.zeros((0, 3), "f4")
    file["null"] = h5py.Empty("f4")
    file["words"] = ["a", "b"]
    file.create_dataset("chunked", data=np.array([1, 0, 100], "f4"), chunks=(2,))
    file.create_group("fixed").attrs["layer_names"] = np.array([b"a", b"long"])
    file.create_group("variable").attrs["weight_names"] = ["a", "long"]
    file.create_group("none").attrs["weight_names"] = np.array([])
    split = file.create_group("split")
    for index in range(11):
        split.attrs[f"layer_names{index}"] = [str(index)]


def virtual(file: h5py.File) -> None:
    layout = h5py.VirtualLayout((2,), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "x", (2,))
    file.create_virtual_dataset("x", layout)


def aliases(file: h5py.File) -> None:
    file["x"] = np.zeros(16384, "f4")
    for index in range(256):
        file[str(index)] = file["x"]


def main() -> None:
    plain = hdf5(lambda f: f.update({"layers\\dense/vars/0": [1.0, 0.0, 100.0]}))
    lying = bytearray(keras(plain))
    struct.pack_into("<I", lying, lying.rindex(b"PK\x01\x02") + 24, 1 << 30)  # The weights' size in the directory.
    files = {
        "varied.h5": hdf5(varied),
        "in_folder.keras": keras(plain, "model/"),
        "soft_link.h5": hdf5(lambda f: f.update(x=h5py.SoftLink("/y"))),
        "external_link.keras": keras(hdf5(lambda f: f.update(x=h5py.ExternalLink("other.h5", "/x")))),
        "external_storage.h5": hdf5(lambda f: f.create_dataset("x", (2,), "f4", external=[("other.bin", 0, 8)])),
        "virtual.h5": hdf5(virtual),
        "filter.h5": hdf5(lambda f: f.create_dataset("x", data=[1.0], compression="gzip")),
        "compound.h5": hdf5(lambda f: f.update(x=np.zeros(2, "f4,i4"))),
        "unwritten.h5": hdf5(lambda f: f.create_dataset("x", (1 << 40,), "f4")),
        "numeric_names.h5": hdf5(lambda f: f.create_group("x").attrs.create("layer_names", [1])),
        "weights_only.h5": hdf5(lambda f: f.update(x=[1.0]), config=None),
        "twins.keras": keras(hdf5(lambda f: f.update({"a/b": [1.0], "a\\b": [2.0]}))),
        "bzip2.keras": keras(plain, method=zipfile.ZIP_BZIP2),
        "not_hdf5.keras": keras(b"text"),
        "no_weights.keras": zipped({"config.json": b"{}"}),
        "saved_model.zip": zipped({"model/saved_model.pb": b""}),
        "other.zip": zipped({"notes.txt": b""}),
        "lying_size.keras": bytes(lying),
        "bomb.keras": keras(plain + bytes(16 << 20)),
        "aliases.keras": keras(hdf5(aliases)),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, content in files.items():
        (FOLDER / name).write_bytes(content)


if __name__ == "__main__":
    main()
