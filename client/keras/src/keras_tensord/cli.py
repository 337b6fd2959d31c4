"""The command `keras-tensord`."""

import argparse
import os
import re
import sys
import warnings
from typing import Any

from keras_tensord.exporting.api import check_target, export
from keras_tensord.exporting.errors import ExportError, summary

_EXAMPLES = """examples:
  keras-tensord export model.keras model.tensord --import my_layers --train
  keras-tensord export hf://distilbert/distilgpt2 gpt2.tensord
  keras-tensord export subclassed.keras out.tensord --import nets.py --input 'int32[?,?]'
"""


def _input(text: str) -> dict[str, Any]:
    parts = re.fullmatch(r"(?:(.+)=)?(\w+)\[((?:\?|\d+)(?:,(?:\?|\d+))*)\]", text.replace(" ", ""))
    if not parts:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 'float32[?,8]' or 'ids=int32[?,?]'")
    shape = tuple(None if size == "?" else int(size) for size in parts[3].split(","))
    return {"name": parts[1], "dtype": parts[2], "shape": shape}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="keras-tensord", description="Tools of the Keras backend tensord.")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "export",
        help="write a Keras model as a file that runs with no Python",
        description="Traces a Keras model into a .tensord file, and checks that against the model.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = command.add_argument
    add("source", metavar="SOURCE", help="a .keras or .h5 file, or a KerasHub preset: a name, hf://... or a folder")
    add("out", metavar="OUT", help="the file to write, NAME.tensord")
    add(
        "--import",
        dest="modules",
        metavar="MODULE",
        action="append",
        default=[],
        help="a module or a .py file that has the model's custom classes and functions; may be repeated",
    )
    add("--train", action="store_true", help="add train_step and test_step, as the model is compiled")
    add("--sample-weight", action="store_true", help="have those take sample weights after the targets")
    add("--unsafe", action="store_true", help="leave Keras's safe mode, so that code in SOURCE (a lambda) runs")
    add(
        "--input",
        dest="inputs",
        metavar="[KEY=]DTYPE[SIZES]",
        type=_input,
        action="append",
        help="an input's type, with ? for an unknown size; one for each input (default: as the model was built)",
    )
    add("--task", help="the class of keras_hub.models for a preset, such as Backbone (default: what it was made for)")
    add(
        "--sampler", help="how a language model's generate picks tokens: greedy (default), top_k, top_p, random or beam"
    )
    add(
        "--stop-token",
        dest="stops",
        metavar="ID",
        type=int,
        action="append",
        help="where generate stops; may be repeated, and -1 means nowhere (default: the tokenizer's end token)",
    )
    return parser


def _export(arguments: argparse.Namespace) -> None:
    check_target(arguments.out)
    os.environ.update(KERAS_BACKEND="tensord", KERAS_ALLOW_UNOFFICIAL_BACKEND="1")
    for name, value in ("TF_CPP_MIN_LOG_LEVEL", "3"), ("TF_ENABLE_ONEDNN_OPTS", "0"):  # Or its import prints notes.
        os.environ.setdefault(name, value)
    import keras  # Only now that its backend is set.
    from keras.src.saving.serialization_lib import SafeModeScope

    from keras_tensord.exporting import sources
    from keras_tensord.exporting.language_models import generates

    sys.path.insert(0, os.getcwd())
    custom = sources.custom_objects_in(arguments.modules)
    stops: Any = "auto"
    if not sources.is_file(arguments.source):
        with keras.saving.custom_object_scope(custom), SafeModeScope(not arguments.unsafe):
            model, stops = sources.load_preset(arguments.source, arguments.task)
    elif arguments.task:
        raise ExportError(f"--task is for a preset, but {arguments.source} is a file; leave it out")
    else:
        model = sources.load_file(arguments.source, custom, compile=arguments.train, safe_mode=not arguments.unsafe)

    signature: Any = arguments.inputs and [keras.InputSpec(**each) for each in arguments.inputs]
    if signature and all(spec.name for spec in signature):
        signature = {spec.name: spec for spec in signature}
    export(
        model,
        arguments.out,
        signature,
        arguments.train,
        sample_weight=arguments.sample_weight,
        sampler=arguments.sampler or ("greedy" if generates(model) else None),  # No file or preset keeps a sampler.
        stop_token_ids=[token for token in arguments.stops if token >= 0] if arguments.stops else stops,
    )


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    with warnings.catch_warnings(record=True) as caught:
        try:
            _export(arguments)
        except KeyboardInterrupt:
            return 130
        except Exception as error:
            print(f"keras-tensord: {summary(error)}", file=sys.stderr)
            return 1
    for warning in caught:
        print(f"keras-tensord: warning: {warning.message}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
