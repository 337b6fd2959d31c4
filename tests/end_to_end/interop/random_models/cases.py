"""What is kept of each random model, and where. Nothing here needs Keras."""

import pickle
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Protocol

import numpy as np

RELEASES = ("3.16", "3.15", "2")
FORMATS = ("keras", "h5")
TRAINING_STEPS = 3

Arrays = list[np.ndarray]
Logs = dict[str, float]


class Trait(Enum):
    """What a model has that changes how it is compared."""

    NONE = auto()
    NOISE = auto()  # Its learning rate is 0, so a result varies from call to call only if the noise is on.
    AUGMENTATION = auto()  # It is not trained.
    STATE = auto()


@dataclass
class Case:
    description: list[str]
    trait: Trait
    x: Arrays
    y: Arrays
    sample_weight: np.ndarray | None


@dataclass
class Answers:
    """A call that is repeated has an item for each time. `failure` says why the rest is missing."""

    weights: Arrays = field(default_factory=list)
    predictions: list[Arrays] = field(default_factory=list)
    evaluations: list[Logs] = field(default_factory=list)
    steps: list[Logs] = field(default_factory=list)
    trained_weights: Arrays = field(default_factory=list)
    failure: str = ""


@dataclass
class Record:
    case: Case
    answers: Answers  # Of the model that was saved.
    unwritten: dict[str, str]  # The formats that Keras could not write, and why.
    set_aside: list[str]  # Why each earlier draw for this seed was not used.


class Subject(Protocol):
    """A model in Keras or on the server, with the data of a case."""

    def weights(self) -> Arrays: ...
    def predict(self) -> Arrays: ...
    def evaluate(self) -> Logs: ...
    def train(self) -> Logs: ...


def repeats(case: Case) -> range:
    return range(3 if case.trait is Trait.NOISE else 1)


def exercise(subject: Subject, case: Case, errors: type[Exception]) -> Answers:
    """Makes the calls that are compared, until one raises one of `errors`."""
    answers = Answers(subject.weights())
    stage = "predict"
    try:
        answers.predictions = [subject.predict() for _ in repeats(case)]
        stage = "evaluate"
        answers.evaluations = [subject.evaluate() for _ in repeats(case)]
        if case.trait is not Trait.AUGMENTATION:
            stage = "train"
            answers.steps = [subject.train() for _ in range(TRAINING_STEPS)]
            answers.trained_weights = subject.weights()
    except errors as error:
        answers.failure = failure(stage, error)
    return answers


def failure(stage: str, error: Exception) -> str:
    return f"{stage} fails: {type(error).__name__}: {' '.join(str(error).split())[:400]}"


@dataclass(frozen=True)
class Place:
    """The folder of one model, which is ROOT/RELEASE/SEED."""

    folder: Path

    def __str__(self) -> str:
        return f"Keras {self.folder.parent.name}, seed {self.seed}"

    @property
    def seed(self) -> int:
        return int(self.folder.name)

    @property
    def record(self) -> Path:
        return self.folder / "record.pickle"

    def model(self, form: str) -> Path:
        return self.folder / f"model.{form}"

    def reloaded(self, form: str) -> Path:
        """The answers of the model that Keras reads from that file."""
        return self.folder / f"reloaded-{form}.pickle"

    def ours(self, form: str) -> Path:
        """What the server saves after it has loaded that file."""
        return self.folder / f"ours-{form}.keras"

    def our_answers(self, form: str) -> Path:
        return self.folder / f"ours-{form}.pickle"

    def returned(self, release: str, digest: str) -> Path:
        """The predictions of that release for our file with that digest."""
        return self.folder / f"returned-{release}-{digest}.pickle"


def read(file: Path) -> Any:  # noqa: ANN401
    return pickle.loads(file.read_bytes())


def write(file: Path, value: object) -> None:
    """Whole or not at all, since a phase may be interrupted or run beside another."""
    draft = file.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(value))
    draft.replace(file)
