"""`diff --stat`, highlighted words, and the pager."""

import pytest

from skillpm.cli.render.words import by_line, word_changes
from tests.test_terminal import on_terminal


def test_stat_counts_lines_in_each_file(installed):
    installed.write("pdf/notes.md", "mine\nmore\n")
    installed.write("pdf/logo.png", b"\0\1")
    assert installed.ok("diff", "--stat").out == (
        " pdf/logo.png | binary\n pdf/notes.md | 3 ++-\n 2 files changed, +2 -1\n"
    )
    stat = installed.ok("diff", "--stat", "--json").json["skills"][0]["stat"]
    assert stat[1] == {"path": "notes.md", "added": 2, "removed": 1, "binary": False}
    assert installed.ok("diff", "xlsx", "--stat").out == ""


def test_changed_words_are_highlighted_on_a_terminal(installed):
    installed.edit("pdf/SKILL.md", "Step 3 of", "Step three of")
    screen = on_terminal(installed, "diff")[1]
    assert "\x1b[7;31m3\x1b[0m" in screen and "\x1b[7;32mthree\x1b[0m" in screen
    installed.env["NO_COLOR"] = "1"
    assert "-Step 3 of pdf.\r\n+Step three of pdf.\r\n" in on_terminal(installed, "diff")[1]


@pytest.mark.parametrize(
    "old, new, shown",
    [
        ("a short list", "a binding list", "a [-short-]{+binding+} list"),
        ("do it now, please", "do that later, please", "do [-it now-]{+that later+}, please"),
        ("请审查合同", "请检查合同", "请[-审-]{+检+}查合同"),
        ("एक किताब है", "एक किताबें है", "एक [-किताब-]{+किताबें+} है"),
        ("", "{new}", "{+{new}+}"),
    ],
)
def test_words_without_colour(old, new, shown):
    assert "".join(word_changes(old, new)) == shown


def test_words_over_several_lines():
    lines = by_line(word_changes("one\r\n\r\ntwo\r\n", "one\n\nthree\n"))
    assert ["".join(text for text, _ in line) for line in lines] == ["one", "", "[-two-]{+three+}"]


@pytest.mark.parametrize("command", ["diff", "log"])
def test_only_long_text_on_a_terminal_is_paged(installed, registry, command):
    installed.env["PAGER"] = 'sed "s/^/paged $LESS /"'
    installed.write("pdf/notes.md", "mine\n")
    assert "paged" not in on_terminal(installed, command, "pdf")[1]
    installed.write("pdf/notes.md", "change\n" * 30)
    for number in range(30):
        registry.commit({"skills/pdf/notes.md": str(number)})
    assert on_terminal(installed, command, "pdf")[1].count("paged FRX ") > 30
    assert "paged" not in installed.ok(command, "pdf").out + on_terminal(installed, command, "pdf", "--json")[1]
    for pager in ("", "no-such-pager"):
        installed.env["PAGER"] = pager
        code, screen = on_terminal(installed, command, "pdf")
        assert code == 0 and screen.count("change") >= 30


def test_a_pager_that_quits_early_is_no_error(installed):
    installed.write("pdf/notes.md", "line\n" * 50_000)
    installed.env["PAGER"] = "head -1"
    code, screen = on_terminal(installed, "diff")
    assert (code, screen.count("\n")) == (0, 1)
