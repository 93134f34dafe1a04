"""The example registry's PDF script, run the way an agent runs it: as a subprocess with no input."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

SCRIPT = Path(__file__).resolve().parents[1] / "registry-example/skills/pdf-tools/scripts/pdf_tools.py"


def make_pdf(path, *texts, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F1"): DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})}
    for text in texts:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, owner_password="owner")
    writer.write(path)


def texts_of(path):
    return [page.extract_text() for page in PdfReader(path).pages]


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def run(folder, *args, python_flags=()):
    command = [sys.executable, "-B", *python_flags, str(SCRIPT), *args]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)


def succeeds(folder, *args):
    result = run(folder, *args)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def fails(folder, code, *args, python_flags=()):
    """Return the error message, having checked that the failure was clean and changed nothing."""
    before = snapshot(folder)
    result = run(folder, *args, python_flags=python_flags)
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    assert snapshot(folder) == before
    message = json.loads(result.stdout)["error"]
    assert message in result.stderr
    return message


@pytest.fixture
def folder(tmp_path):
    make_pdf(tmp_path / "a.pdf", "one", "two", "three")
    make_pdf(tmp_path / "b.pdf", "four")
    return tmp_path


@pytest.mark.skipif(os.name == "nt", reason="Windows has no executable bit")
def test_script_is_executable():
    assert os.access(SCRIPT, os.X_OK)
    assert SCRIPT.read_text().startswith("#!/usr/bin/env python3\n# /// script\n")


@pytest.mark.parametrize("command", [[], ["text"], ["merge"], ["split"]])
def test_help(tmp_path, command):
    result = run(tmp_path, *command, "--help")
    assert result.returncode == 0
    assert "usage:" in result.stdout


@pytest.mark.parametrize("args", [[], ["rotate"], ["merge", "a.pdf"]])
def test_bad_arguments(folder, args):
    assert "--help" in fails(folder, 1, *args)


def test_missing_pypdf_is_explained(folder):
    assert "pypdf is not installed" in fails(folder, 2, "text", "a.pdf", python_flags=["-I", "-S"])


def test_text(folder):
    pages = [{"page": 1, "text": "one"}, {"page": 2, "text": "two"}, {"page": 3, "text": "three"}]
    assert succeeds(folder, "text", "a.pdf") == {"file": "a.pdf", "page_count": 3, "pages": pages}


@pytest.mark.parametrize(("selection", "expected"), [("2-", ["two", "three"]), ("3, 1-2", ["three", "one", "two"])])
def test_text_of_selected_pages(folder, selection, expected):
    assert [page["text"] for page in succeeds(folder, "text", "a.pdf", "--pages", selection)["pages"]] == expected


def test_encrypted_file_that_needs_no_password_is_read(folder):
    make_pdf(folder / "open.pdf", "hello", password="")
    assert succeeds(folder, "text", "open.pdf")["pages"] == [{"page": 1, "text": "hello"}]


def test_merge_keeps_the_given_order(folder):
    assert succeeds(folder, "merge", "b.pdf", "a.pdf", "-o", "all.pdf") == {"file": "all.pdf", "page_count": 4}
    assert texts_of(folder / "all.pdf") == ["four", "one", "two", "three"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"a-1.pdf": ["one"], "a-2.pdf": ["two"], "a-3.pdf": ["three"]}),
        (["--pages", "1,2-"], {"a-1.pdf": ["one"], "a-2-3.pdf": ["two", "three"]}),
    ],
)
def test_split(folder, options, expected):
    report = succeeds(folder, "split", "a.pdf", "-o", "parts", *options)
    assert {path.name: texts_of(path) for path in (folder / "parts").iterdir()} == expected
    assert report["files"] == [
        {"file": str(Path("parts", name)), "page_count": len(texts)} for name, texts in expected.items()
    ]


@pytest.mark.parametrize("selection", ["", "0", "4", "4-", "1-0", "3-2", "1-4", "1,,2", "two"])
def test_bad_page_range(folder, selection):
    assert "bad page range" in fails(folder, 1, "split", "a.pdf", "-o", "parts", "--pages", selection)


@pytest.mark.parametrize("command", [["text"], ["merge", "-o", "all.pdf", "a.pdf"], ["split", "-o", "parts"]])
@pytest.mark.parametrize(
    ("name", "reason"),
    [("missing.pdf", "cannot read"), ("empty.pdf", "damaged"), ("cut.pdf", "damaged"), ("locked.pdf", "password")],
)
def test_unreadable_input(folder, command, name, reason):
    (folder / "empty.pdf").touch()
    (folder / "cut.pdf").write_bytes((folder / "a.pdf").read_bytes()[:200])
    make_pdf(folder / "locked.pdf", "hidden", password="secret")
    message = fails(folder, 2, *command, name)
    assert name in message
    assert reason in message


@pytest.mark.parametrize("args", [["merge", "b.pdf", "-o", "a-3.pdf"], ["split", "a.pdf", "-o", "."]])
def test_overwrites_only_with_force(folder, args):
    (folder / "a-3.pdf").write_text("mine")
    assert "--force" in fails(folder, 2, *args)
    succeeds(folder, *args, "--force")
    assert len(texts_of(folder / "a-3.pdf")) == 1


def test_never_overwrites_an_input(folder):
    assert "also an input" in fails(folder, 2, "merge", "a.pdf", "b.pdf", "-o", str(folder / "a.pdf"), "--force")


@pytest.mark.parametrize("output", [".", "b.pdf/all.pdf"])
def test_unwritable_output(folder, output):
    assert "cannot write" in fails(folder, 2, "merge", "a.pdf", "-o", output, "--force")
