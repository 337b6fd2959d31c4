"""Exports a model with a custom layer, by the command of the wheel, and runs the file with tensorctl."""

import subprocess

import keras

import tensord


class Square(keras.Layer):
    def call(self, x: keras.KerasTensor) -> keras.KerasTensor:
        return x * x


if __name__ == "__main__":
    keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones"), Square()]).save("m.keras")
    subprocess.run(["keras-tensord", "export", "m.keras", "m.tensord", "--import", __file__], check=True)
    with tensord.start_server() as client:
        tensorctl = ["tensorctl", f"--server={client.address}"]
        subprocess.run([*tensorctl, "model", "load", "m.tensord", "--as", "m"], check=True)
        answer = subprocess.check_output([*tensorctl, "eval", "cast(m([[3.0, 4.0]])[0, 0], 'int32')"], text=True)
    assert answer == "49\n", answer
