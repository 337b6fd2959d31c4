"""Compares seeded random models between three releases of Keras and a tensord server. random_models.sh runs it.

record   Keras draws each model, saves it in both formats, and keeps its answers.
compare  The server loads each file, and must predict, evaluate and train alike. It also saves the model.
back     Keras 3.16 and 3.15 open what the server saved, and must predict as it did.

Whatever Keras computes is kept in the folder, and is not computed again. Empty it after a change to what is drawn.
"""

import argparse
import functools
import hashlib
import io
import os
import re
import subprocess
import sys
import time
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

import differences
import h5py
from cases import FORMATS, RELEASES, Answers, Place, Record, read
from on_server import ask_server

import tensord

PHASES = ("record", "compare", "back")
MODELS_PER_PROCESS = 250  # TensorFlow never frees some of what a model makes.


def in_keras(release: str, task: str, jobs: list[list[object]]) -> None:
    """Has in_keras.py do the jobs, each of which is the arguments of its function `task`."""
    path = [os.environ["OLDER_KERAS"]] if release != RELEASES[0] else []
    settings = {"KERAS_RELEASE": release, "PYTHONPATH": os.pathsep.join(path)}
    command = [sys.executable, str(Path(__file__).with_name("in_keras.py")), task]
    for first in range(0, len(jobs), MODELS_PER_PROCESS):
        lines = ["\t".join(map(str, job)) for job in jobs[first : first + MODELS_PER_PROCESS]]
        subprocess.run(command, input="\n".join(lines), text=True, env=os.environ | settings, check=True)


class Report:
    """Of one phase, for the models of one release."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.started = time.monotonic()
        self.counts: Counter[str] = Counter()
        self.found: defaultdict[Place, list[str]] = defaultdict(list)
        self.seeds_by_kind: defaultdict[str, set[int]] = defaultdict(set)

    def note(self, place: Place, what: str, difference: str) -> None:
        self.counts["differ" if difference else "agree"] += 1
        if difference:
            self.found[place].append(f"{what}: {difference}")
            self.seeds_by_kind[difference.partition(":")[0]].add(place.seed)

    def finish(self) -> bool:
        for place in sorted(self.found, key=lambda place: place.seed):
            description = ("  " + line for line in read(place.record).case.description)
            print(f"{place}, in {place.folder}:", *self.found[place], *description, sep="\n  ")
        counts = "; ".join(f"{count} {what}" for what, count in self.counts.items() if count)
        print(f"== {self.title}: {counts or 'nothing to do'} ({time.monotonic() - self.started:.0f} s)", flush=True)
        for kind, seeds in self.seeds_by_kind.items():
            print(f"==   {kind}, for {len(seeds)} seeds:", *sorted(seeds), flush=True)
        return not self.found


def record(release: str, places: list[Place]) -> bool:
    report = Report(f"Keras {release} records")
    in_keras(release, "record", [[place.folder] for place in places if not place.record.exists()])
    report.counts["models"] = len(places)
    for place in places:
        report.counts.update(f"more draws set aside as {why.partition(':')[0]}" for why in read(place.record).set_aside)
    return report.finish()


def compare(release: str, places: list[Place]) -> bool:
    report = Report(f"Files of Keras {release}")
    suspects: list[tuple[Place, str, Record, Answers]] = []
    with tensord.Client(os.environ["TENSORD_SERVER"], timeout=60) as client:
        for place in places:
            recorded: Record = read(place.record)
            for form in FORMATS:
                if form in recorded.unwritten:
                    report.counts[f".{form} that Keras cannot write"] += 1
                    continue
                got, refused = ask_server(client, place, form, recorded.case)
                if tensord.UnavailableError.__name__ in got.failure:
                    report.note(place, f".{form}", f"the server is gone: {got.failure}")
                    sys.exit(not report.finish())
                if refused:
                    report.counts[f"where saving refuses {refused}"] += 1
                if differences.in_answers(recorded.case, got, recorded.answers):
                    suspects.append((place, form, recorded, got))
                else:
                    report.note(place, f".{form}", "")

    # A file may not hold all of the live model, and then what Keras reads from it counts.
    jobs = [[place.folder, form] for place, form, _, _ in suspects if not place.reloaded(form).exists()]
    in_keras(release, "reload", jobs)
    for suspect in suspects:
        judge_by_reloaded(report, *suspect)
    return report.finish()


def judge_by_reloaded(report: Report, place: Place, form: str, recorded: Record, got: Answers) -> None:
    case, live = recorded.case, recorded.answers
    reloaded: Answers = read(place.reloaded(form))
    if not reloaded.failure:
        is_another = bool(differences.in_answers(case, reloaded, live))
        report.counts["that Keras reads back as another model"] += is_another
        what = f".{form}, which Keras reads back as another model" if is_another else f".{form}"
        report.note(place, what, differences.in_answers(case, got, reloaded))
        return

    report.counts[f".{form} that Keras cannot read back"] += 1
    if not got.predictions:
        report.counts["of those refused here too"] += 1
        return
    # The server must then give what Keras does with the live model, or with the other format.
    others = [read(place.reloaded(each)) for each in FORMATS if place.reloaded(each).exists()]
    found = [differences.in_answers(case, got, want) for want in [live, *others] if not want.failure]
    difference = all(found) and f"{found[0]} (in Keras, {reloaded.failure[:150]})"
    report.note(place, f".{form}, which Keras cannot read back", difference or "")


@functools.cache
def digest(file: Path) -> str:
    """Of the config and the weights alone, since the containers hold the time."""
    with zipfile.ZipFile(file) as archive:
        config, weights = archive.read("config.json"), archive.read("model.weights.h5")
    # Most often this is all that tells the two formats' models apart, and Keras does not mind it.
    hashed = hashlib.sha256(re.sub(rb',\s*"registered_name":\s*null', b"", config))

    def add(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            hashed.update(f"{name} {item.dtype} {item.shape}".encode() + item[()].tobytes())

    with h5py.File(io.BytesIO(weights)) as opened:
        opened.visititems(add)
    return hashed.hexdigest()[:16]


def back(opener: str, places: dict[str, list[Place]]) -> bool:
    files = {
        (place, form): place.returned(opener, digest(place.ours(form)))
        for of_release in places.values()
        for place in of_release
        for form in FORMATS
        if place.ours(form).exists()
    }
    started = time.monotonic()
    jobs = {result: [place.folder, form, result] for (place, form), result in files.items() if not result.exists()}
    in_keras(opener, "open_ours", list(jobs.values()))
    print(f"== Keras {opener} opens {len(jobs)} new files ({time.monotonic() - started:.0f} s)", flush=True)

    passed = True
    for release, of_release in places.items():
        report = Report(f"Files of Keras {release}, back in Keras {opener}")
        for place, form in ((place, form) for place in of_release for form in FORMATS if (place, form) in files):
            ours, theirs = read(place.our_answers(form)), read(files[place, form])
            found = theirs.failure or ours.failure or differences.in_predictions(ours.predictions, theirs.predictions)
            report.note(place, f".{form}, saved here and opened by Keras {opener}", found)
        passed &= report.finish()
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phase", action="append", choices=PHASES, help="by default all; it may be repeated")
    parser.add_argument("--release", action="append", choices=RELEASES, help="by default all; it may be repeated")
    parser.add_argument("--seed", type=int, default=0, help="that of the first model")
    parser.add_argument("--count", type=int, default=40, help="how many models for each release")
    parser.add_argument("--folder", type=Path, required=True, help="for files and answers; by default a temporary one")
    flags = parser.parse_args()
    phases = flags.phase or PHASES
    seeds = range(flags.seed, flags.seed + flags.count)
    places = {
        release: [Place(flags.folder / release / str(seed)) for seed in seeds] for release in flags.release or RELEASES
    }

    passed = [record(release, places[release]) for release in places if "record" in phases]
    for release, wanted in places.items():
        places[release] = [place for place in wanted if place.record.exists()]
        if missing := len(wanted) - len(places[release]):
            print(f"== Keras {release} has not recorded {missing} of the {len(wanted)} models", flush=True)
            passed.append(False)
    passed += [compare(release, places[release]) for release in places if "compare" in phases]
    passed += [back(opener, places) for opener in RELEASES[:2] if "back" in phases]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
