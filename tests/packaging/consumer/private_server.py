"""Uses the server and tensorctl of the wheel."""

import contextlib
import io
import os
import subprocess

import numpy as np

import tensord

# The server warns if it cannot stand in for a function of gRPC's library.
os.environ["TENSORD_LOG_LEVEL"] = "warning"
with contextlib.redirect_stderr(io.StringIO()) as log, tensord.connect_from_environment() as client:
    model = client.session().load_model("digits.keras", name="digits")
    assert (model.predict(np.load("digits-test-x.npy")).argmax(axis=1) == np.load("labels.npy")).sum() == 357
    command = ["tensorctl", f"--server={client.address}", "eval", "shape(digits(ones((3, 8, 8, 1))))[1]"]
    assert subprocess.check_output(command, text=True) == "10\n"
assert log.getvalue() == "", log.getvalue()
