"""The tables of flags and limits, from `tensord --help`."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tables import table

# What --help shows for these depends on the machine.
COMPUTED_DEFAULTS = {
    "threads": "[From the CPUs](server.md#defaults-in-a-container)",
    "memory-limit": "[From the memory](server.md#defaults-in-a-container)",
}

# Releases of CLI11 write a default as `=VALUE` or as ` [VALUE]`.
ENTRY = re.compile(
    r"--(?P<name>[a-z-]+)(?: (?P<value>[A-Z:]+))?(?:=(?P<old>\S+)| \[(?P<new>\S+)\])? "
    r"(?P<help>.+?)(?:\. Default: (?P<in_words>.+))?"
)


@dataclass(frozen=True)
class Flag:
    name: str
    value: str | None
    default: str
    meaning: str

    @property
    def is_limit(self) -> bool:
        return self.name.startswith("max-") or self.name.endswith("-limit")


def read_flags(server: Path) -> list[Flag]:
    return parse_help(subprocess.run([server, "--help"], check=True, capture_output=True, text=True).stdout)


def parse_help(text: str) -> list[Flag]:
    # Newer releases wrap a description over further lines, which they indent more deeply than any flag.
    entries = (" ".join(entry.split()) for entry in re.findall(r"^ {1,19}(--.*(?:\n {20,}\S.*)*)", text, re.MULTILINE))
    return [flag for flag in map(_parse_entry, entries) if flag.name != "version"]


def flag_table(flags: Iterable[Flag]) -> str:
    return table(
        ["Flag", "Variable", "Default", "Meaning"],
        (
            [
                f"`--{flag.name}={flag.value}`" if flag.value else f"`--{flag.name}`",
                f"`TENSORD_{flag.name.upper().replace('-', '_')}`",
                flag.default,
                flag.meaning,
            ]
            for flag in flags
        ),
    )


def _parse_entry(entry: str) -> Flag:
    found = ENTRY.fullmatch(entry)
    if not found:
        raise ValueError(f"cannot read this entry of --help: {entry}")
    shown = found["old"] or found["new"]
    default = f"`{shown}`" if shown else (found["in_words"] or "").capitalize()
    return Flag(found["name"], found["value"], COMPUTED_DEFAULTS.get(found["name"], default), found["help"])
