#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["pypdf[crypto]>=5"]
# ///
"""Extract text from, merge and split PDF files. Prints JSON.

Exit codes: 0 done, 1 bad arguments, 2 a file could not be read or written.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

try:
    from pypdf import PdfReader, PdfWriter
    from pypdf.errors import DependencyError, FileNotDecryptedError
except ImportError:
    HAVE_PYPDF = False
else:
    HAVE_PYPDF = True


class ToolError(Exception):
    """A failure that is reported as one line, without a traceback."""

    exit_code = 2


class UsageError(ToolError):
    exit_code = 1


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


@contextmanager
def reading(path: Path) -> Iterator[PdfReader]:
    """Open a PDF and explain any failure in the block: pypdf parses lazily, so damage can surface late."""
    try:
        yield PdfReader(path)
    except ToolError:
        raise
    except OSError as error:
        raise ToolError(f"cannot read {path}: {error.strerror or error}") from error
    except FileNotDecryptedError as error:
        raise ToolError(f"{path} is encrypted and needs a password; use an unlocked copy") from error
    except DependencyError as error:
        raise ToolError(f"{path} is encrypted or compressed in a way that needs another package: {error}") from error
    except Exception as error:  # Malformed files also raise KeyError, TypeError and the like.
        raise ToolError(f"{path} is damaged or not a PDF: {error}") from error


def parse_ranges(selection: str, page_count: int) -> list[range]:
    """Turn a selection such as '1-3,7,10-' into ranges of page numbers, counted from 1."""
    ranges = []
    for part in selection.split(","):
        match = re.fullmatch(r"([0-9]{1,9})(-([0-9]{1,9})?)?", part.strip())
        if not match:
            raise UsageError(f"bad page range {part!r}: write it like 1-3,7,10-")
        first = int(match[1])
        last = int(match[3] or page_count) if match[2] else first
        if not 1 <= first <= last <= page_count:
            raise UsageError(f"bad page range {part!r}: it must run upwards within 1-{page_count}")
        ranges.append(range(first, last + 1))
    return ranges


def select(selection: str | None, page_count: int) -> list[range]:
    """The selected ranges; with no selection, one for each page."""
    if selection is None:
        return [range(page, page + 1) for page in range(1, page_count + 1)]
    return parse_ranges(selection, page_count)


def render(writer: PdfWriter) -> bytes:
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def write_all(outputs: dict[Path, bytes], inputs: list[Path], force: bool) -> None:
    """Check every target before writing any, so that a refusal leaves nothing behind."""
    try:
        for path in outputs:
            if path.is_dir():
                raise ToolError(f"cannot write {path}: it is a folder")
            if path.exists() and any(path.samefile(source) for source in inputs):
                raise ToolError(f"{path} is also an input; choose another name")
            if os.path.lexists(path) and not force:
                raise ToolError(f"{path} already exists; choose another name or pass --force")
        for path, content in outputs.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Write beside the target and rename, so that a full disk cannot leave half a PDF.
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.write_bytes(content)
                draft.replace(path)
    except OSError as error:
        raise ToolError(f"cannot write {path}: {error.strerror or error}") from error


def text(args: argparse.Namespace) -> dict[str, object]:
    with reading(args.file) as reader:
        page_count = len(reader.pages)
        pages = [
            {"page": page, "text": reader.pages[page - 1].extract_text()}
            for span in select(args.pages, page_count)
            for page in span
        ]
    return {"file": str(args.file), "page_count": page_count, "pages": pages}


def merge(args: argparse.Namespace) -> dict[str, object]:
    writer = PdfWriter()
    for path in args.files:
        with reading(path) as reader:
            writer.append(reader)
    write_all({args.output: render(writer)}, args.files, args.force)
    return {"file": str(args.output), "page_count": len(writer.pages)}


def split(args: argparse.Namespace) -> dict[str, object]:
    outputs: dict[Path, bytes] = {}
    page_counts: dict[Path, int] = {}
    with reading(args.file) as reader:
        for span in select(args.pages, len(reader.pages)):
            label = f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0])
            path = args.output_dir / f"{args.file.stem}-{label}.pdf"
            writer = PdfWriter()
            writer.append(reader, pages=[page - 1 for page in span])
            outputs[path] = render(writer)
            page_counts[path] = len(span)
    write_all(outputs, [args.file], args.force)
    return {"files": [{"file": str(path), "page_count": count} for path, count in page_counts.items()]}


def build_parser() -> Parser:
    parser = Parser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    command = commands.add_parser("text", help="print the text of each page")
    command.add_argument("file", type=Path, help="the PDF to read")
    command.add_argument("--pages", help="such as 1-3,7,10- (default: all)")
    command.set_defaults(run=text)

    command = commands.add_parser("merge", help="join PDFs into one")
    command.add_argument("files", type=Path, nargs="+", help="the PDFs to join, in order")
    command.add_argument("-o", "--output", type=Path, required=True, help="the PDF to write")
    command.add_argument("--force", action="store_true", help="replace the output if it exists")
    command.set_defaults(run=merge)

    command = commands.add_parser("split", help="write one PDF for each page range")
    command.add_argument("file", type=Path, help="the PDF to split")
    command.add_argument("--pages", help="such as 1-3,7,10- (default: one file for each page)")
    command.add_argument("-o", "--output-dir", type=Path, required=True, help="the folder to write to")
    command.add_argument("--force", action="store_true", help="replace outputs that exist")
    command.set_defaults(run=split)
    return parser


def main() -> int:
    try:
        args = build_parser().parse_args()
        if not HAVE_PYPDF:
            raise ToolError("pypdf is not installed; start this script with `uv run`, or install pypdf")
        print(json.dumps(args.run(args)))
    except ToolError as error:
        print(json.dumps({"error": str(error)}))
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())
