"""One example for each rule of `docs/merging.md`."""

import subprocess
import sys
from dataclasses import replace

import pytest

from skillpm.merge.marks import unsettled
from skillpm.merge.pieces import Clash, Note
from skillpm.merge.tree import Conflict, merge_trees
from skillpm.model.paths import check_paths
from skillpm.model.tree import File, Mode, digest_of, to_crlf

BOM = "\ufeff"
BESIDE = "the text beside it"


def file(content, mode=Mode.FILE):
    return content if isinstance(content, File) else File.of(content.encode("utf-8", "surrogateescape"), mode)


def tree(files):
    return {path: file(content) for path, content in files.items()}


def texts(files):
    return {path: found.read().decode("utf-8", "surrogateescape") for path, found in files.items()}


def merge(base, mine, theirs, prefer=None, path="SKILL.md"):
    return merge_trees(*({} if text is None else tree({path: text}) for text in (base, mine, theirs)), prefer)


def clean(*versions, path="SKILL.md", prefer=None):
    result = merge(*versions, prefer, path)
    assert result.conflicts == ()
    return texts(result.tree)[path]


def reason(*versions, path="SKILL.md"):
    (conflict,) = merge(*versions, path=path).conflicts
    return conflict.reason


def pages(*headers):
    return [f"---\n{header}---\nBody\n" for header in headers]


def unreadable(content):
    return replace(file(content), read=lambda: pytest.fail("read a file that digests decide"))


PROSE = {
    "neighbouring lines": ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
    "a deletion beside a change": ("a\nb\nc\n", "a\nc\n", "a\nb\nC\n", "a\nC\n"),
    "blocks at one place": ("a\n", "a\n\n# M\n", "a\n\n# T\n", "a\n\n# T\n\n# M\n"),
    "an item stays above a new heading": ("- a\n", "- a\n- m\n", "- a\n\n# T\n", "- a\n- m\n\n# T\n"),
    "a block that upstream adopted": ("a\n", "a\nm\n", "a\nt\nm\n", "a\nt\nm\n"),
    "a shared change and one more": ("one a\ntwo a\n", "one b\ntwo a\n", "one b\ntwo b\n", "one b\ntwo b\n"),
    "between reworded lines": ("one a\ntwo a\n", "one a\nm\ntwo a\n", "one b\ntwo b\n", "one b\nm\ntwo b\n"),
    "a section after a removed one": ("a\n# S\ns\n", "a\n# S\ns\n# M\n", "a\n", "a\n# M\n"),
    "text after a fence": ("```\nx\n```\n", "```\nx\n```\nm\n", "```\nx\n```\nt\n", "```\nx\n```\nt\nm\n"),
    "no final newline": ("a\nb", "a\nb\nm", "a\nB", "a\nB\nm"),
    "a final newline from the editor": ("a\nb", "a\nb\n", "a\nB", "a\nB\n"),
    "a CRLF copy": ("a\nb\n", "A\r\nb\r\n", "a\nB\n", "A\nB\n"),
    "a CRLF upstream": ("a\nb\n", "A\nb\n", "a\r\nB\r\n", "A\r\nB\r\n"),
    "upstream changed only line ends": ("a\nb\n", "A\nb\n", "a\r\nb\r\n", "A\r\nb\r\n"),
    "mixed line ends": ("a\nb\r\nc\n", "A\r\nb\r\nc\r\n", "a\nb\r\nC\n", "A\nb\r\nC\n"),
    "a BOM from the editor": ("a\nb\n", BOM + "a\nB\n", "A\nb\n", BOM + "A\nB\n"),
    "not UTF-8": ("\udce9\nb\n", "\udce9\nB\n", "\udce8\nb\n", "\udce8\nB\n"),
    "upstream adds frontmatter": ("a\n", "A\n", "---\nname: x\n---\na\n", "---\nname: x\n---\nA\n"),
    "overlapping deletions": ("a\nb\nc\nd\ne\n", "a\nd\ne\n", "a\nb\ne\n", "a\ne\n"),
    "a deletion inside another": ("a\nb\nc\nd\ne\n", "a\nb\nd\ne\n", "a\ne\n", "a\ne\n"),
    "a section above a removed one": (
        "a\n\n# S\ns\n\n# Z\nz\n",
        "a\n\n# M\nm\n\n# S\ns\n\n# Z\nz\n",
        "a\n\n# Z\nz\n",
        "a\n\n# M\nm\n\n# Z\nz\n",
    ),
    "a section after a rewritten one": ("# S\ns\n", "# S\ns\n\n---\n\n## M\n", "# T\nt\n", "# T\nt\n\n---\n\n## M\n"),
    "a section after an open fence": (
        "```\nold\n",
        "```\nold\n\n## M\n```sh\nm\n```\n",
        "```\nnew\n```\n",
        "```\nnew\n```\n\n## M\n```sh\nm\n```\n",
    ),
    "a section that upstream adopted": ("a\n", "a\n\n# M\nm\n", "a\nt\n\n# M\nm\n", "a\nt\n\n# M\nm\n"),
    "an item that I deleted and upstream renumbered": (
        "1. ant\n2. bee\n3. cow\n",
        "1. ant\n2. cow\n",
        "1. their\n2. ant\n3. bee\n4. cow\n",
        "1. their\n2. ant\n3. cow\n",
    ),
    "a list that does not count": (
        "1. a\n1. b\n",
        "1. a\n1. m\n1. b\n",
        "1. a\n1. t\n1. b\n",
        "1. a\n1. t\n1. m\n1. b\n",
    ),
    "a list that goes on after a paragraph": (
        "1. a\n\ntext\n\n2. b\n",
        "1. a\n\ntext\n\n2. b\n3. m\n",
        "1. a\n\ntext\n\n2. b\n3. t\n",
        "1. a\n\ntext\n\n2. b\n3. t\n4. m\n",
    ),
}


@pytest.mark.parametrize("case", PROSE)
def test_prose_merges(case):
    *versions, expected = PROSE[case]
    assert clean(*versions) == expected


CLASHING_PROSE = {
    "one line": ("a\nb\n", "a\nM\n", "a\nT\n"),
    "a lone CR ends no line": ("a\rb\rc\n", "A\rb\rc\n", "a\rB\rc\n"),
    "an edit in removed text": ("a\nb\nc\nd\n", "a\nB\nc\nd\n", "a\nd\n"),
    "an addition in removed text": ("a\nb\nc\nd\n", "a\nb\nm\nc\nd\n", "a\nd\n"),
    "an addition in rewritten text": ("old\n\nstale\n", "old\nm\n\nstale\n", "fresh\n\nnew\n"),
    "an addition to a removed section": ("a\n# S\n- s\n", "a\n# S\n- s\n- m\n", "a\n"),
    "an addition that a replacement repeats": ("old\n", "old\nm\n", "fresh\nm\n"),
    "neighbours in a fence": ("```\na\nb\n```\n", "```\nA\nb\n```\n", "```\na\nB\n```\n"),
    "additions in a fence": ("~~~\na\n~~~\n", "~~~\na\nm\n~~~\n", "~~~\na\nt\n~~~\n"),
    "a fence in a fence": ("````\n```\na\nb\n", "````\n```\nA\nb\n", "````\n```\na\nB\n"),
    "overlapping deletions in a fence": ("```\na\nb\nc\n```\n", "```\nc\n```\n", "```\na\n```\n"),
    "a deletion of text that was moved": ("a\nb\nc\nd\ne\nf\n", "a\nd\ne\nf\n", "a\nc\nd\ne\nf\nb\n"),
    "one word": ("Keep it short and plain.\n", "Keep it brief and plain.\n", "Keep it small and plain.\n"),
    "neighbouring words": ("Wait for 10 seconds here.\n", "Wait for 30 seconds here.\n", "Wait for 10 minutes here.\n"),
    "one number": ("Use version 1.2.3 of it.\n", "Use version 2.2.3 of it.\n", "Use version 1.2.4 of it.\n"),
    "one path": ("Read a/b/c.md first.\n", "Read m/b/c.md first.\n", "Read a/b/t.md first.\n"),
    "one code span": ("Run `a b c` first.\n", "Run `m b c` first.\n", "Run `a b t` first.\n"),
    "one Chinese word": ("请先检查数据库再提交。\n", "请先检查票据库再提交。\n", "请先检查数据表再提交。\n"),
    "one Chinese path": ("请读 文档/使用说明.md 吧\n", "请读 资料/使用说明.md 吧\n", "请读 文档/使用指南.md 吧\n"),
    "a replaced line": (
        "Always run the unit tests.\n",
        "Always run the unit checks.\n",
        "Ask him about any old tests.\n",
    ),
    "two negations": ("Do run it with tests on.\n", "Do not run it with tests on.\n", "Do run it with no tests on.\n"),
    "one word added twice": ("Then run the tests.\n", "Then always run the tests.\n", "Then run the tests always.\n"),
    "words in a fence": ("```\na b c d e\n```\n", "```\nM b c d e\n```\n", "```\na b c d T\n```\n"),
    "words in indented code": ("x\n\n    a b c d e\n", "x\n\n    M b c d e\n", "x\n\n    a b c d T\n"),
    "indentation in a fence": ("```\na\n  b\n```\n", "```\na\nb\n```\n", "```\na\n  t\n```\n"),
    "nesting is not layout": ("- a\n- b\n", "- a\n  - b\n", "- a\n"),
    "new emphasis is not layout": ("a\nnever\n", "a\n**never**\n", "a\n"),
    "a new fence": ("a\nb\nc\nd\n", "```\na\nB\nc\nd\n```\n", "a\nb\nC\nd\n"),
}


@pytest.mark.parametrize("case", CLASHING_PROSE)
def test_prose_conflicts(case):
    base, mine, theirs = CLASHING_PROSE[case]
    assert reason(base, mine, theirs) and reason(base, theirs, mine)


WORDS = {
    "a line": [f"Keep it {a}, and run {b} checks." for b in (12, 19) for a in ("short", "binding")],
    "an item that was renumbered": ["1. Run all tests", "1. Do all tests", "2. Run all checks", "2. Do all checks"],
    "table cells": ["| a | b | c | d |", "| M | b | c | d |", "| a | T | c | d |", "| M | T | c | d |"],
    "Chinese": [f"回答要{a}，并运行{b}项检查。" for b in (12, 19) for a in ("简短", "准确")],
    "Japanese": [f"{a}を書いてから{b}を実行する。" for b in ("テスト", "ビルド") for a in ("説明", "手順")],
    "Russian": [f"Пиши {a} и запускай {b}." for b in ("тесты", "сборку") for a in ("кратко", "точно")],
    "a change that both made": ["a b c d e f", "a X c d e M", "a X c T e f", "a X c T e M"],
    "overlapping deletions": ["a b c d e f", "a d e f", "a b e f", "a e f"],
}


@pytest.mark.parametrize("case", WORDS)
def test_different_words_of_a_line_merge(case):
    *versions, expected = (f"# Title\n\n{line}\n" for line in WORDS[case])
    assert clean(*versions) == expected
    assert merge(*versions).notes == (Note("SKILL.md", 3, f"merged by words: {WORDS[case][3]}"),)
    assert reason(*versions, path="run.sh") == "both changed line 3"


def test_words_are_followed_through_a_paragraph_that_was_wrapped_anew():
    base = "Keep every answer short and\nrun all of the checks first.\n"
    theirs = "Keep every single answer\nshort and run all of the\nchecks first.\n"
    assert clean(base, base.replace("all", "some"), theirs) == theirs.replace("all", "some")


LAYOUT = {
    "table padding": (
        "|a|b|\n|-|-|\n|c|d|\n",
        "| a   | b   |\n| --- | --- |\n| c   | d   |\n",
        "|a|b|\n|-|-|\n|c|T|\n",
    ),
    "a quoted table": ("> |a|b|\n> |-|-|\n", "> | a   | b |\n> | --- | - |\n", "> none\n"),
    "bullets": ("* a\n    * b\n", "- a\n  - b\n", "* a\n    * t\n"),
    "a blank line": ("Do:\n- a\n", "Do:\n\n- a\n", "Do:\n- t\n- a\n"),
    "emphasis marks": ("*a* __b__ 2*3\n", "_a_ **b** 2\\*3\n", "t\n"),
    "trailing spaces": ("a  \nb\n", "a\nb\n", "b\n"),
    "wrapping": ("a b c d\n", "a b\nc d\n", "t\n"),
    "YAML quoting": tuple(pages("d: 'a b'\n", 'd: "a b"\n', "d: t\n")),
    "a YAML list": tuple(pages("l: [ 'a',b ]\n", 'l: ["a", b]\n', "l: [t]\n")),
}


@pytest.mark.parametrize("case", LAYOUT)
def test_my_layout_gives_way(case):
    base, mine, theirs = LAYOUT[case]
    assert clean(base, mine, theirs) == theirs
    (note,) = merge(base, mine, theirs).notes
    assert "only layout" in note.message


def test_my_layout_and_my_words_stay_where_upstream_changed_nothing():
    base = "* a\n\ntext\n\n* one two\n* b\n"
    assert clean(base, "- a\n\ntext\n\n- one more\n- b\n", base.replace("b", "t")) == "- a\n\ntext\n\n- one more\n* t\n"


def test_a_merged_list_is_renumbered():
    versions = "1. ant\n2. bee\n", "1. ant\n2. mine\n3. bee\n", "1. ant\n2. their\n3. bee\n"
    assert clean(*versions) == "1. ant\n2. their\n3. mine\n4. bee\n"
    message = "renumbered the list as 1 to 4; check any text that cites an item"
    assert merge(*versions).notes == (Note("SKILL.md", 3, message),)


def test_an_appended_section_is_no_part_of_a_clash():
    versions = "# S\nold\n", "# S\nmine\n\n## House rules\nm\n", "# S\ntheirs\n"
    assert [clash.mine for clash in merge(*versions).clashes] == [b"mine\n"]
    assert clean(*versions, prefer="theirs") == "# S\ntheirs\n\n## House rules\nm\n"


def test_lines_on_which_both_sides_agree_are_no_part_of_a_clash():
    versions = (f"top\nfirst = {a}\nsecond = {b}\nthird = {a}\n" for a, b in ("00", "m1", "t1"))
    assert merge(*versions, path="run.py").clashes == [
        Clash(b"first = 0\n", b"first = m\n", b"first = t\n", "both changed line 2", "run.py", 2),
        Clash(b"third = 0\n", b"third = m\n", b"third = t\n", "both changed line 4", "run.py", 4),
    ]


def test_a_reason_names_only_my_lines():
    assert reason("a\nb\nc\nd\n", "a\nb\nM\nd\n", "a\n") == "you edited line 3 and upstream deleted it"
    assert reason("a\nb\nc\n", "a\nb\nm\nc\n", "a\n") == f"you added line 3 and upstream deleted {BESIDE}"


def test_a_frontmatter_clash_has_its_line():
    versions = pages("n:\n  v: 1\n", "m: 1\nn:\n  v: 2\n", "n:\n  v: 3\n")
    assert [clash.line for clash in merge(*versions).clashes] == [4]


def test_answers_that_break_the_frontmatter_together_are_one_more_clash():
    result = merge(*pages("a: 1\n", "a: 2\n", "a: 3\n"), lambda clash: b"a: [\n" if clash.line == 2 else None)
    assert result.conflicts == (Conflict("SKILL.md", "the merged frontmatter would not be valid"),)


def test_markers_without_a_base_section_are_recognised():
    seal = digest_of(b"m\nt\n")[:6]
    presented = tree({"SKILL.md": f"<<<<<<< mine (skillpm)\nm\n=======\nt\n>>>>>>> theirs (skillpm) {seal}\n"})
    assert unsettled(tree({"SKILL.md": "m\n=======\n"}), presented) == ["SKILL.md"]
    assert unsettled(tree({"SKILL.md": "m\n"}), presented) == []


def test_scripts_merge_only_across_an_unchanged_line():
    assert reason("a\nb\n", "A\nb\n", "a\nB\n", path="run.py") == f"you changed line 1 and upstream changed {BESIDE}"
    assert reason("a\n", "a\nm\n", "a\nt\n", path="run.py") == "both added text at line 2"
    assert clean("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", path="run.py") == "A\nb\nC\n"


HEADERS = {
    "neighbouring keys": ("a: 1\nb: 1\n", "a: 1.10 # why\nb: 1\n", "a: 1\nb: 'no'\n", "a: 1.10 # why\nb: 'no'\n"),
    "new keys": ("a: 1\n", "a: 1\nm: 1\n", "a: 1\nt: 1\n", "a: 1\nt: 1\nm: 1\n"),
    "one key added twice alike": ("a: 1\n", "k: 1\na: 1\n", "a: 1\nk: 1\n", "a: 1\nk: 1\n"),
    "nested keys": ("n:\n  a: 1\n", "n:\n  a: 1\n  m: 1\n", "n:\n  a: 2\nt: 1\n", "n:\n  a: 2\n  m: 1\nt: 1\n"),
    "a new mapping": ("", "n:\n  m: 1\n", "n:\n  t: 1\n", "n:\n  t: 1\n  m: 1\n"),
    "a moved key": ("a: 1\nb: 1\n", "a: 2\nb: 1\n", "b: 1\na: 1\n", "b: 1\na: 2\n"),
    "a deleted key": ("a: 1\nb: 1\n", "b: 1\n", "a: 1\nb: 2\n", "b: 2\n"),
    "comments": ("# x\na: 1\n", "# y\na: 1\n# m\nm: 1\n", "# x\na: 2\nt: 1\n", "# y\na: 2\nt: 1\n# m\nm: 1\n"),
    "an unquoted colon": ("a: x: y\nb: 1\n", "a: x: z\nb: 1\n", "a: x: y\nb: 2\n", "a: x: z\nb: 2\n"),
    "a list": ("l:\n- a\n", "l:\n- a\nm: 1\n", "l:\n- a\n- t\n", "l:\n- a\n- t\nm: 1\n"),
    "words": ("d: a b c d\n", "d: M b c d\n", "d: a b c T\n", "d: M b c T\n"),
    "words in a block": tuple(f"d: |\n  {a}\n  b\n  {c}\n" for c in "cT" for a in "aM"),
    "already broken": ("[\n1\n2\n3\n", "[\nM\n2\n3\n", "[\n1\n2\nT\n", "[\nM\n2\nT\n"),
}


@pytest.mark.parametrize("case", HEADERS)
def test_frontmatter_merges(case):
    *versions, expected = pages(*HEADERS[case])
    assert clean(*versions) == expected


CLASHING_HEADERS = [
    ("d: |\n  a\n  b\n  c\n", "d: |\n  A\n  b\n  c\n", "d: |\n  T\n  b\n  c\n", "both changed `d`"),
    ("d: |\n  a\n", "d: |\n  a\n  # m\n", "d: |\n  A\n", "both changed `d`"),
    ("n:\n  v: 1\n", "n:\n  v: 2\n", "n:\n  v: 3\n", "both changed `n.v`"),
    ("d: a b c d e\n", 'd: "a b c d e f"\n', 'd: a b "c" d e\n', "both changed `d`"),
    ("l: [a, b, c]\n", "l: [m, b, c]\n", "l: [a, b, t]\n", "both changed `l`"),
    ("d: a\n", "d: a # why\n", "d: t\n", "both changed `d`"),
    ("n: {a: 1}\n", "n: {a: 2}\n", "n: {a: 1, b: 1}\n", "both changed `n`"),
    ("n:\n    a: x\n", "n:\n    a: x\n    m:\n", "n:\n  a: x\n", "both changed `n`"),
    ("a: 1\n", "a: 1\nk: 1\n", "a: 1\nk: 2\n", "both added `k`"),
    ("a: 1\nb: 1\n", "a: 2\nb: 1\n", "b: 1\n", "you edited `a` and upstream deleted it"),
    ("# x\na: 1\n", "# m\na: 1\n", "# t\na: 1\n", "both changed a comment in the frontmatter"),
    ("a: &x 1\n", "a: &x 1\nm: *x\n", "a: 2\n", "the merged frontmatter would not be valid"),
    (
        "{a: 1,\nb: 1,\n}\n",
        "{k: 1, a: 1,\nb: 1,\n}\n",
        "{a: 1,\nb: 1,\nk: 2}\n",
        "the merged frontmatter would not be valid",
    ),
]


@pytest.mark.parametrize(("base", "mine", "theirs", "expected"), CLASHING_HEADERS)
def test_frontmatter_conflicts(base, mine, theirs, expected):
    versions = pages(base, mine, theirs)
    assert reason(*versions) == expected
    assert [clean(*versions, prefer=side) for side in ("mine", "theirs")] == versions[1:]


def test_markers_and_prefer_touch_only_the_conflicting_part():
    versions = [f"---\nname: x\n---\n{body}" for body in ("a\nbee\nc\n", "a!\nbee m\nc\n", "a\nbee t\nC\n")]
    result = merge(*versions)

    assert result.conflicts == (Conflict("SKILL.md", "both changed line 5"),)
    assert texts(result.tree)["SKILL.md"].splitlines()[3:10] == [
        "a!",
        "<<<<<<< mine (skillpm)",
        "bee m",
        "||||||| base (skillpm)",
        "bee",
        "=======",
        "bee t",
    ]
    assert clean(*versions, prefer="mine").endswith("a!\nbee m\nC\n")
    assert clean(*versions, prefer="theirs").endswith("a!\nbee t\nC\n")


def test_a_file_that_both_added_conflicts_where_it_differs():
    assert reason(None, "a\nm\n", "a\nt\n") == "both added it"
    assert clean(None, "a\nm\n", "a\nt\n", prefer="mine") == "a\nm\n"
    assert clean(None, "a\r\n", "a\n") == "a\n"


def test_any_one_marker_leaves_a_file_unsettled():
    presented = merge(BOM + "a\n", BOM + "m\n", BOM + "t\n").tree
    start, _, base, _, middle, _, end = presented["SKILL.md"].read().splitlines(keepends=True)

    for marker in (start, base, middle, end):
        assert unsettled({"SKILL.md": File.of(to_crlf(marker + b"m\n"))}, presented) == ["SKILL.md"]
    assert unsettled({"moved.md": presented["SKILL.md"]}, presented) == ["moved.md"]
    assert unsettled(tree({"SKILL.md": "m\n"}), presented) == []


def test_a_skill_that_quotes_markers_merges_and_resolves():
    quoted = "For example:\n" + texts(merge("a\n", "m\n", "t\n").tree)["SKILL.md"]
    assert clean(f"a\n{quoted}b\n", f"A\n{quoted}b\n", f"a\n{quoted}B\n") == f"A\n{quoted}B\n"

    base, mine, theirs = (tree({"SKILL.md": f"{quoted}{last}\n", "guide.md": quoted}) for last in "amt")
    presented = merge_trees(base, mine, theirs).tree
    assert "<<<<<<<< mine (skillpm)\nm\n|||||||| base (skillpm)\na\n========\nt\n" in texts(presented)["SKILL.md"]
    assert unsettled(presented, presented) == ["SKILL.md"]
    assert unsettled(mine, presented) == []


LONG = "x" * 255
SIDECARS = {
    "binary": ({"a": "\0"}, {"a": "\0m"}, {"a": "\0t"}, "a.skillpm-theirs"),
    "deleted upstream": ({"a": "a"}, {"a": "m"}, {}, "a.skillpm-note"),
    "deleted here": ({"a": "a"}, {}, {"a": "t"}, "a.skillpm-theirs"),
    "link": ({"a": "a"}, {"a": file("b", Mode.LINK)}, {"a": "t"}, "a.skillpm-theirs"),
    "my file, their folder": ({}, {"a": "m"}, {"a/b": "t"}, "a.skillpm-theirs/b"),
    "my folder, their file": ({}, {"a/b": "m"}, {"a": "t"}, "a.skillpm-theirs"),
    "a file in place of a changed folder": ({"a/b": "a"}, {"a": "m"}, {"a/b": "t"}, "a.skillpm-theirs/b"),
    "case": ({}, {"A": "m"}, {"a": "t"}, "a.skillpm-theirs"),
    "a long name": ({}, {LONG: "\0m"}, {LONG: "\0t"}, LONG[:240] + ".skillpm-theirs"),
}


@pytest.mark.parametrize("case", SIDECARS)
def test_what_markers_cannot_show_gets_a_sidecar(case):
    *versions, sidecar = SIDECARS[case]
    base, mine, theirs = map(tree, versions)
    merge = merge_trees(base, mine, theirs)
    presented, conflicts = merge.tree, merge.conflicts

    assert len(conflicts) == 1
    assert presented == {**mine, sidecar: next(iter(theirs.values()), presented[sidecar])}
    check_paths(presented, "")
    assert unsettled(presented, presented) == [sidecar]
    assert unsettled(mine, presented) == []
    assert merge_trees(base, mine, theirs, "mine") == (mine, [], ())
    assert merge_trees(base, mine, theirs, "theirs") == (theirs, [], ())


def test_a_sidecar_replaces_no_file():
    mine = tree({"a": "\0m", "a.skillpm-theirs": "kept"})
    assert texts(merge_trees({}, mine, tree({"a": "\0t"})).tree) == texts(mine) | {"a.2.skillpm-theirs": "\0t"}


def test_digests_decide_what_one_side_changed():
    base = {name: unreadable("a\n") for name in ("mine", "theirs", "crlf", "gone", "mode")}
    local = base | {"mine": unreadable("m\n"), "crlf": unreadable("a\r\n"), "gone": unreadable("a\r\n")}
    local["mode"] = replace(base["mode"], mode=Mode.EXECUTABLE)
    upstream = {"mine": base["mine"]} | {name: unreadable("t\n") for name in ("theirs", "crlf", "mode")}

    merge = merge_trees(base, local, upstream)
    merged, conflicts = merge.tree, merge.conflicts

    assert not conflicts and "gone" not in merged
    assert merged["mine"] is local["mine"]
    assert merged["theirs"] is upstream["theirs"] and merged["crlf"] is upstream["crlf"]
    assert merged["mode"] == file("t\n", Mode.EXECUTABLE)


def test_a_merged_file_stays_private():
    mine = replace(file("A\nb\n"), private=True)
    assert merge("a\nb\n", mine, "a\nB\n").tree["SKILL.md"].private


def test_importing_the_merge_loads_no_heavy_library():
    check = "import sys, skillpm.merge.tree; sys.exit(bool({'yaml', 'rapidfuzz'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
