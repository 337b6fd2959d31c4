"""Writes the files of this folder, in which it must be run. It needs NumPy and pandas."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

x = np.array([[1.5, -2.25, 3], [4000.5, 5, 0.125]], np.float32)
members = {"x": np.asfortranarray(x.astype(">f4")), "y": np.array([7, 8], np.int64)}
np.savez("stored.npz", **members)
np.savez_compressed("compressed.npz", **members)

same = Path("same")
same.mkdir(exist_ok=True)
np.savez_compressed(same / "one_member.npz", x)
for version in (2, 3):
    with (same / f"version_{version}.npy").open("wb") as file:
        np.lib.format.write_array(file, members["x"], (version, 0))
np.savetxt(same / "savetxt.txt", x, header="a b c")
(same / "nested.json").write_text(json.dumps(x.tolist(), indent=2))

named = pd.DataFrame(x, columns=["Größe", "width, cm", "depth\n(m)"])
named.to_csv(same / "pandas.csv")
named.to_csv(same / "pandas_german.csv", sep=";", decimal=",", index=False, encoding="cp1252", lineterminator="\r\n")
named.to_csv(same / "pandas_utf16.txt", sep="\t", index=False, encoding="utf-16")
named.to_csv(same / "pandas_quoted.csv", decimal=",", index=False, encoding="utf-8-sig")
pd.DataFrame(x).to_csv(same / "pandas_unnamed.csv")
pd.DataFrame(x).to_json(same / "pandas.json", orient="values")
