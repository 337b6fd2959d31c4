"""Keras's side of each phase. main.py runs it with the name of a task, and the arguments of one job on each line."""

import gc
import inspect
import logging
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import h5py
import numpy as np
from cases import FORMATS, Answers, Arrays, Case, Logs, Place, Record, exercise, failure, read, repeats, write
from models import draw_model
from release import APPLICATION_LAYERS, IS_KERAS_2, RELEASE, keras, private, tf

MOST_DRAWS = 20
LARGEST_OUTPUT = 30
LARGEST_CHANGE = 1.5


class KerasSubject:
    """It runs the steps of predict, evaluate and fit eagerly, since tracing them would cost far more."""

    def __init__(self, model: keras.Model, case: Case) -> None:
        self.model = model
        self.case = case
        if not IS_KERAS_2 and (optimizer := getattr(model, "optimizer", None)):
            # On TensorFlow alone, Keras 3 squares and clips an embedding's gradient before it adds up equal tokens.
            optimizer.apply_gradients = lambda pairs: optimizer.apply(*densified(pairs))

    def weights(self) -> Arrays:
        return [np.array(weight.numpy()) for weight in self.model.weights if "float" in str(weight.dtype)]

    def predict(self) -> Arrays:
        outputs = self._keeping_averages(self.model.predict_step, (tensors(self.case.x),))
        return [output.numpy() for output in tf.nest.flatten(outputs)]

    def evaluate(self) -> Logs:
        return numbers(self._keeping_averages(self.model.test_step, self._batch()))

    def train(self) -> Logs:
        return numbers(self.model.train_step(self._batch()))

    def _batch(self) -> tuple:
        self.model.reset_metrics()
        weights = [] if self.case.sample_weight is None else [tf.constant(self.case.sample_weight)]
        return tensors(self.case.x), tensors(self.case.y), *weights

    def _keeping_averages(self, step: Callable, data: tuple) -> object:
        """In Keras a node with training=True moves its averages in any call, and on the server only in training."""
        averages = [(weight, weight.numpy()) for weight in self.model.weights if "moving_" in weight.name]
        result = step(data)
        for weight, value in averages:
            weight.assign(value)
        return result


def tensors(arrays: Arrays) -> object:
    """New ones for each call, since Keras hangs masks on them."""
    made = [tf.constant(array) for array in arrays]
    return made[0] if len(made) == 1 else made


def densified(pairs: Iterable[tuple]) -> tuple[list, list]:
    gradients, variables = zip(*pairs, strict=True)
    return [None if each is None else tf.convert_to_tensor(each) for each in gradients], list(variables)


def numbers(logs: dict) -> Logs:
    return {name: float(value) for name, value in logs.items()}


def why_unfit(answers: Answers) -> str:
    """Rounding decides the answers of a model whose values or steps are huge."""
    if answers.failure:
        return f"failing in Keras: {answers.failure}"
    if not all(np.abs(output).max() <= LARGEST_OUTPUT for output in answers.predictions[0]):
        return "ill-conditioned: its outputs"
    if not np.isfinite([value for logs in answers.evaluations + answers.steps for value in logs.values()]).all():
        return "ill-conditioned: its logs"
    changes = (after - before for before, after in zip(answers.weights, answers.trained_weights, strict=False))
    return "" if all(np.abs(change).max() <= LARGEST_CHANGE for change in changes) else "ill-conditioned: its steps"


def save(model: keras.Model, place: Place) -> dict[str, str]:
    unwritten = {}
    for form in FORMATS:
        try:
            model.save(str(place.model(form)))
        except Exception as error:
            unwritten[form] = failure("save", error)
            place.model(form).unlink(missing_ok=True)
    return unwritten


def warm_up(subject: KerasSubject, train: bool) -> None:
    """A model is saved after it has met its targets. Else Keras 2 would guess from its outputs what "accuracy" is."""
    if train:
        subject.train()
    else:
        subject.evaluate()
    for layer in subject.model._flatten_layers():
        if isinstance(layer, keras.layers.RNN) and layer.stateful:
            for state in tf.nest.flatten(layer.states):  # reset_states() fails for stacked cells.
                state.assign(np.zeros(state.shape, "float32"))


def record(folder: str) -> None:
    place = Place(Path(folder))
    place.folder.mkdir(parents=True, exist_ok=True)
    set_aside: list[str] = []
    while len(set_aside) < MOST_DRAWS:
        try:
            model, case, resumes = draw_model(f"{RELEASE} {place.seed} {len(set_aside)}")
            subject = KerasSubject(model, case)
            warm_up(subject, resumes)
        except Exception as error:
            set_aside.append(f"failing in Keras: {failure('first call', error)}")
            continue
        unwritten = save(model, place)
        answers = exercise(subject, case, Exception)
        if why := why_unfit(answers):
            set_aside.append(why)
            continue
        write(place.record, Record(case, answers, unwritten, set_aside))
        return
    raise RuntimeError(f"{place} gives no usable model: {set_aside}")


def names_for_h5() -> dict[str, object]:
    """What a user of Keras 3 must give as custom_objects, since an .h5 file does not say where its ops are from."""
    modules = [private(f"ops.{name}") for name in ("core", "math", "nn", "numpy")]
    classes = {name: value for module in modules for name, value in vars(module).items() if inspect.isclass(value)}
    taken = {*dir(keras.layers), *dir(keras.losses), *dir(keras.metrics)}
    return {name: value for name, value in classes.items() if name not in taken}


def load_h5_in_keras_3(file: Path) -> keras.Model:
    """Keras builds the optimizer for no variables, and then cannot train, so a user must make it again."""
    model = keras.models.load_model(str(file), custom_objects=APPLICATION_LAYERS | names_for_h5())
    model.optimizer = type(model.optimizer).from_config(model.optimizer.get_config())
    model.optimizer.build(model.trainable_variables)
    with h5py.File(file) as opened:
        datasets = private("legacy.saving.legacy_h5_format").load_optimizer_weights_from_hdf5_group(opened)
        state = [np.array(dataset) for dataset in datasets]
    if [value.shape for value in state] == [variable.shape for variable in model.optimizer.variables]:
        model.optimizer.set_weights(state)
    return model


def reload(folder: str, form: str) -> None:
    place = Place(Path(folder))
    case: Case = read(place.record).case
    try:
        if form == "h5" and not IS_KERAS_2:
            model = load_h5_in_keras_3(place.model(form))
        else:
            model = keras.models.load_model(str(place.model(form)), custom_objects=APPLICATION_LAYERS)
    except Exception as error:
        answers = Answers(failure=failure("load", error))
    else:
        answers = exercise(KerasSubject(model, case), case, Exception)
    write(place.reloaded(form), answers)


def open_ours(folder: str, form: str, result: str) -> None:
    place = Place(Path(folder))
    case: Case = read(place.record).case
    try:
        subject = KerasSubject(keras.models.load_model(place.ours(form)), case)
        answers = Answers(predictions=[subject.predict() for _ in repeats(case)])
    except Exception as error:
        answers = Answers(failure=failure("Keras", error))
    write(Path(result), answers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    gc.freeze()  # Or each collection would walk all of TensorFlow.
    task = {"record": record, "reload": reload, "open_ours": open_ours}[sys.argv[1]]
    for line in sys.stdin.read().splitlines():
        task(*line.split("\t"))
