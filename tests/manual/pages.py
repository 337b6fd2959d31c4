"""Reads the manual's Markdown."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str


def blocks(page: Path) -> list[Block]:
    return [Block(*found) for found in _FENCED.findall(page.read_text("utf-8"))]


def prose(page: Path) -> str:
    """All but the fenced blocks."""
    return _FENCED.sub("", page.read_text("utf-8"))
