"""What is measured, and where its files are."""

from dataclasses import dataclass
from pathlib import Path

# An engine's answer to a training workload is the model's output after this many steps.
STEPS_BEFORE_ANSWER = 3


@dataclass(frozen=True)
class Workload:
    name: str
    architecture: str  # A function of models.py.
    batch: int
    trains: bool = False

    def keras_file(self, folder: Path) -> Path:
        return folder / f"{self.name}.keras"

    def onnx_file(self, folder: Path) -> Path:
        return folder / f"{self.name}.onnx"

    def expected_file(self, folder: Path) -> Path:
        """Keras's own answer, for `tensord_worker --expect`."""
        return folder / f"{self.name}.expected.npy"

    def sample_file(self, folder: Path, index: int) -> Path:
        return folder / f"{self.name}.{index}.npy"

    def sample_files(self, folder: Path) -> list[Path]:
        """One for each input of the model, and for training then the labels."""
        return sorted(folder.glob(f"{self.name}.?.npy"))


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("chain", "chain", 1),
        Workload("norm_softmax", "norm_softmax", 4096),
        Workload("mlp_1", "mlp", 1),
        Workload("mlp_256", "mlp", 256),
        Workload("encoder", "encoder", 4),
        Workload("lstm", "lstm", 8),
        Workload("mobilenet_v2", "mobilenet_v2", 1),
        Workload("resnet50", "resnet50", 1),
        Workload("train_mlp", "mlp", 256, trains=True),
        Workload("train_digits", "digits_cnn", 32, trains=True),
    )
}
