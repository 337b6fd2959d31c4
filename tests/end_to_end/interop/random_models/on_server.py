"""Gives a model file to the server."""

import warnings

import numpy as np
from cases import Answers, Arrays, Case, Logs, Place, exercise, failure, write

import tensord


class ServerSubject:
    def __init__(self, model: tensord.Model, case: Case) -> None:
        self.model = model
        self.case = case

    def weights(self) -> Arrays:
        return [np.asarray(weight) for weight in self.model.get_weights()]

    def predict(self) -> Arrays:
        outputs = self.model.predict(self.case.x)
        return outputs if isinstance(outputs, list) else [outputs]

    def evaluate(self) -> Logs:
        return self.model.evaluate(self.case.x, self.case.y, sample_weight=self.case.sample_weight)

    def train(self) -> Logs:
        return self.model.train_on_batch(self.case.x, self.case.y, self.case.sample_weight)


def save(model: tensord.Model, place: Place, form: str) -> str:
    """Says what was refused, if anything."""
    refused = ""
    for include_optimizer, part in ((True, "the optimizer"), (False, "the model")):
        try:
            model.save(place.ours(form), include_optimizer=include_optimizer)
            break
        except tensord.FailedPreconditionError:
            refused = part
    return refused


def ask_server(client: tensord.Client, place: Place, form: str, case: Case) -> tuple[Answers, str]:
    """Gives the server's answers, and what it refused to save. Leaves its file and its predictions for the way back."""
    place.ours(form).unlink(missing_ok=True)
    with client.create_session(ephemeral=True) as session, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        stage = "load"
        try:
            model = session.load_model(place.model(form), "m")
            stage = "save"
            refused = save(model, place, form)
        except tensord.Error as error:
            place.ours(form).unlink(missing_ok=True)
            return Answers(failure=failure(stage, error)), ""
        answers = exercise(ServerSubject(model, case), case, tensord.Error)
    if answers.failure:
        answers.failure += "".join(f" (it warned: {warning.message})" for warning in warned)
    write(place.our_answers(form), Answers(predictions=answers.predictions) if answers.predictions else answers)
    return answers, refused
