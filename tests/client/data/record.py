"""Records what NumPy does, for the client's tests. Run it in this folder; the files here come from NumPy 2.4.6."""

import numpy as np

nan, inf = np.nan, np.inf
normal = np.random.default_rng(0).normal

PRINTED = {
    "bool": [True, [True, True], [[True, False], [False, True]]],
    "int8": [-128, [-128, 0, 127]],
    "uint8": [[[0, 16], [255, 3]]],
    "int16": [np.zeros((0, 3)), np.arange(24).reshape(2, 3, 4) - 12, np.arange(8).reshape(2, 1, 2, 2)],
    "int32": [np.arange(60), np.arange(60).reshape(2, 30) * 11],
    "int64": [[-(2**63), 2**63 - 1], [[[10**17] * 5]]],
    "uint64": [[2**64 - 1, 0]],
    "float16": [0.1, 999.5, 1000, 6e-8, 2.0**-6, [0.1, 0.25, 3.14], [1000, 1], [65504, 0.3], [2.0**-6, 0.1]],
    "float32": [1, -0.0, 0.1, 1e-4, 999999, 1e6, nan, -inf, [1, 2, 3], [0.1, 0.25, -1.5], [1e-4, 0.05], [1e6, 2e6],
                [1, 1000], [1, 1001], [0.1, 1.2345678e-5], [nan, 1], [nan, inf, -inf], [1e10, nan, -inf], [0, -0.0],
                normal(size=(3, 7)), normal(size=12) * 1e-6],
    "float64": [1 / 3, 1e15, 1e16, 1.5e-7, 5e-324, [1 / 3, 2 / 3], [0.999999999999, 2], [2.0**-9, 1], [99999999, 1e6],
                [1e8, 1e6], [1e100, 1e-5], [1 / 3, 1e5], [9.9999999999e99], normal(size=(2, 2, 7)) * 100],
}

# Counting arrays, whose elements the test can make for itself.
SUMMARIZED = [("int32", (1000,)), ("int32", (1001,)), ("float32", (40, 40)), ("int64", (7, 2, 100)),
              ("float64", (200, 6)), ("uint16", (6, 200))]

with open("printed.txt", "w") as out:
    def record(array, elements):
        print("#", array.dtype, array.ndim, *array.shape, *elements, file=out)
        print(array, file=out)

    for dtype, cases in PRINTED.items():
        for array in (np.array(case, dtype) for case in cases):
            record(array, array.astype("uint8" if dtype == "bool" else dtype).ravel().tolist())
    for dtype, shape in SUMMARIZED:
        record(np.arange(np.prod(shape), dtype=dtype).reshape(shape), [])

counting = np.arange(24).reshape(2, 3, 4)
for name, array, version in [
    ("plain", counting.astype("<f4"), 1),
    ("big_endian", counting.astype(">i2"), 2),
    ("fortran", np.asfortranarray(counting.astype("<f2")), 3),
    ("big_endian_fortran", np.asfortranarray(counting.astype(">f8")), 1),
]:
    with open(name + ".npy", "wb") as out:
        np.lib.format.write_array(out, array, (version, 0))

words = np.array([["a", ""], ["é映😀", "Ā"]])
np.save("str.npy", words)
np.save("str_big_endian_fortran.npy", np.asfortranarray(words.astype(">U5")))
np.save("bytes.npy", np.array([b"\xff\0a", b"b"]))
np.save("objects.npy", words.astype(object))
