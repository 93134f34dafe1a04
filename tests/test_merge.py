"""One example for each rule of `docs/merging.md`."""

import subprocess
import sys
from dataclasses import replace

import pytest

from skillpm.merge.marks import unsettled
from skillpm.merge.tree import Conflict, merge_trees
from skillpm.model.paths import check_paths
from skillpm.model.tree import File, Mode, to_crlf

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
    "a new fence": ("a\nb\nc\nd\n", "```\na\nB\nc\nd\n```\n", "a\nb\nC\nd\n"),
}


@pytest.mark.parametrize("case", CLASHING_PROSE)
def test_prose_conflicts(case):
    base, mine, theirs = CLASHING_PROSE[case]
    assert reason(base, mine, theirs) and reason(base, theirs, mine)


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
