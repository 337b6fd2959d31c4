"""The networks and training steps that are measured, and where their files are."""

from dataclasses import dataclass
from pathlib import Path

# An engine's answer to a training workload is the model's output after this many steps.
STEPS_BEFORE_ANSWER = 3


@dataclass(frozen=True)
class Workload:
    name: str
    architecture: str  # A function of architectures.py.
    batch: int
    trains: bool = False
    held_out: bool = False  # Never profile or tune on it: it shows how the engine does on what it has not met.

    def keras_file(self, folder: Path) -> Path:
        return folder / f"{self.name}.keras"

    def onnx_file(self, folder: Path) -> Path:
        return folder / f"{self.name}.onnx"

    def expected_file(self, folder: Path) -> Path:
        """Keras's own answer."""
        return folder / f"{self.name}.expected.npy"

    def sample_file(self, folder: Path, index: int) -> Path:
        return folder / f"{self.name}.{index}.npy"

    def sample_files(self, folder: Path) -> list[Path]:
        """One for each input of the model, and for training then the labels."""
        return sorted(folder.glob(f"{self.name}.?.npy"))


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("mlp_1", "mlp", 1),
        Workload("mlp_256", "mlp", 256),
        Workload("small_cnn_32", "residual_cnn", 32),
        Workload("mobilenet_v2", "mobilenet_v2", 1),
        Workload("mobilenet_v3", "mobilenet_v3", 1),
        Workload("resnet50", "resnet50", 1),
        Workload("densenet121", "densenet121", 1),
        Workload("unet", "unet", 1),
        Workload("vit", "vision_transformer", 1),
        Workload("encoder", "encoder", 4),
        Workload("text_16", "short_text_encoder", 1),
        Workload("text_1024", "long_text_encoder", 1),
        Workload("text_cnn", "text_cnn", 8),
        Workload("lstm_8", "lstm", 8),
        Workload("gru_1", "gru", 1),
        Workload("recommender", "recommender", 256),
        Workload("efficientnet_b0", "efficientnet_b0", 1, held_out=True),
        Workload("inception_v3", "inception_v3", 1, held_out=True),
        Workload("xception", "xception", 1, held_out=True),
        Workload("autoencoder", "autoencoder", 8, held_out=True),
        Workload("wavenet", "wavenet", 1, held_out=True),
        Workload("mixer", "mixer", 1, held_out=True),
        Workload("decoder", "causal_decoder", 1, held_out=True),
        Workload("bilstm_1", "bidirectional_lstm", 1, held_out=True),
        Workload("train_mlp", "mlp", 256, trains=True),
        Workload("train_digits", "digits_cnn", 32, trains=True),
        Workload("train_residual", "residual_cnn", 32, trains=True),
        Workload("train_separable", "separable_cnn", 16, trains=True),
        Workload("train_encoder", "encoder", 4, trains=True),
        Workload("train_lstm", "lstm", 32, trains=True),
        Workload("train_recommender", "recommender", 256, trains=True),
        Workload("train_autoencoder", "autoencoder", 8, trains=True, held_out=True),
        Workload("train_mixer", "mixer", 4, trains=True, held_out=True),
        Workload("train_bilstm", "bidirectional_lstm", 16, trains=True, held_out=True),
    )
}
