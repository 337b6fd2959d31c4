"""Writes the generated parts of the manual, or with --check only says whether they are up to date."""

import argparse
import difflib
import sys
from pathlib import Path

from flags import flag_table, read_flags
from metrics import metric_table, read_metrics
from rpcs import RpcReference, read_protos

ROOT = Path(__file__).resolve().parents[2]
COMMAND = "./dev build update_reference"


def with_part(page: str, name: str, text: str) -> str:
    """The page, with `text` between the two comments that mark the part of that name."""
    begin, end = f"<!-- `{COMMAND}` generates the {name} below. -->\n", f"<!-- End of the {name}. -->"
    if page.count(begin) != 1 or page.count(end) != 1:
        raise ValueError(f"the page must have each of these lines once:\n{begin}{end}")
    return f"{page.partition(begin)[0]}{begin}\n{text}\n\n{end}{page.partition(end)[2]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", type=Path, required=True, help="the built tensord")
    parser.add_argument("--protoc", type=Path, required=True)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()

    flags = read_flags(arguments.server)
    parts = [
        ("rpcs.md", "RPCs", RpcReference(read_protos(arguments.protoc, ROOT / "proto")).text()),
        ("server.md", "flags", flag_table(flag for flag in flags if not flag.is_limit)),
        ("limits.md", "limits", flag_table(flag for flag in flags if flag.is_limit)),
        ("metrics.md", "metrics", metric_table(read_metrics(arguments.server))),
    ]

    status = 0
    for file, name, text in parts:
        path = ROOT / "docs" / file
        old = path.read_text("utf-8")
        new = with_part(old, name, text)
        if not arguments.check:
            path.write_text(new, "utf-8")
        elif new != old:
            sys.stderr.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=0))
            print(f"{path} is out of date; run {COMMAND}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
