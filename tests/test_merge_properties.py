"""What holds for every merge and diff, on seeded random input."""

import random
import re
import time
from itertools import count

import pytest

from skillpm.merge.lines import opcodes
from skillpm.merge.marks import unsettled
from skillpm.merge.tree import merge_trees
from skillpm.model.paths import collisions
from skillpm.model.skill import read_skill
from skillpm.model.tree import File, Mode, to_crlf

REPEATED = ["", "", "```", "=======", "<<<<<<< HEAD", "- item"]
FRESH = ["text {}", "text {}", "# Heading {}", "- a longer item {}"]


def stories(rounds):
    """A base page and two edits of it. A numbered line is written only once, so that it can be traced."""
    for seed in range(rounds):
        chance, numbers = random.Random(seed), count()
        header = edit_header(chance, numbers, {"a": 0, "b": 0, "n": {"a": 0, "b": 0}})
        body = new_lines(chance, numbers, chance.randrange(14))
        edits = [(edit_header(chance, numbers, header), edit_body(chance, numbers, body)) for _ in range(2)]
        path = chance.choice(["SKILL.md", "SKILL.md", "run.sh"])
        yield path, *(page(*version) for version in [(header, body), *edits])


def new_lines(chance, numbers, size):
    return [chance.choice(chance.choice([REPEATED, FRESH, FRESH])).format(f"@{next(numbers)}") for _ in range(size)]


def edit_body(chance, numbers, body):
    body = list(body)
    for _ in range(chance.randrange(4)):
        at = chance.randint(0, len(body))
        body[at : at + chance.randrange(3)] = new_lines(chance, numbers, chance.randrange(3))
    return body


def edit_header(chance, numbers, header):
    header = {key: edit_header(chance, numbers, old) if key == "n" else old for key, old in header.items()}
    if chance.random() < 0.4:
        header[chance.choice("abcdef")] = f"v@{next(numbers)}"
    if chance.random() < 0.1:
        header.pop(chance.choice("bcdefn"), None)
    return dict(chance.sample(list(header.items()), len(header))) if chance.random() < 0.1 else header


def yaml_lines(header, indent=""):
    for key, value in header.items():
        yield from ["n:", *yaml_lines(value, "  ")] if key == "n" else [f"{indent}{key}: {value}"]


def page(header, body):
    return "\n".join(["---", *yaml_lines(header), "---", *body, ""]).encode()


def traced(data):
    return sorted(line for line in data.split(b"\n") if b"@" in line)


def merge(path, base, mine, theirs, prefer=None):
    return merge_trees(*({path: File.of(data)} for data in (base, mine, theirs)), prefer)


def test_an_unchanged_side_yields_the_other():
    for path, base, other, _ in stories(200):
        for mine, theirs in ((base, other), (other, base), (other, other)):
            assert merge(path, base, mine, theirs) == ({path: File.of(other)}, [], ())


def test_no_changed_line_vanishes_and_only_conflicts_are_marked():
    outcomes = set()
    for path, *versions in stories(1000):
        base, mine, theirs = (set(traced(data)) for data in versions)
        tree, conflicts, _ = merge(path, *versions)
        merged, added = tree[path].read(), (mine | theirs) - base
        assert added <= set(traced(merged))
        assert bool(conflicts) == (b"(skillpm)" in merged) == bool(unsettled(tree, tree))
        if not conflicts and path == "SKILL.md":
            assert traced(merged) == sorted(added | (mine & theirs))
        outcomes.add(bool(conflicts))
    assert outcomes == {True, False}


def test_prefer_always_settles_and_keeps_what_that_side_wrote():
    for path, base, mine, theirs in stories(400):
        for side, winner in (("mine", mine), ("theirs", theirs)):
            tree, conflicts, _ = merge(path, base, mine, theirs, side)
            merged = tree[path].read()
            assert not conflicts and b"(skillpm)" not in merged
            assert set(traced(winner)) - set(traced(base)) <= set(traced(merged))
            assert path != "SKILL.md" or not read_skill(merged).faults


def test_a_crlf_copy_merges_as_if_it_were_not():
    for path, base, mine, theirs in stories(200):
        if theirs != base:
            assert merge(path, base, to_crlf(mine), theirs) == merge(path, base, mine, theirs)


def test_decide_is_asked_about_exactly_the_reported_clashes():
    for path, *versions in stories(600):
        asked = []
        assert merge(path, *versions, asked.append).clashes == asked
        for clash in asked:
            assert b"".join(versions[1].splitlines(keepends=True)[clash.line - 1 :]).startswith(clash.mine)
            assert clash.base in versions[0] and clash.theirs in versions[2]
        answered = merge(path, *versions, lambda clash: b"# answer\n")
        assert not answered.clashes and answered.tree[path].read().count(b"# answer\n") == len(asked)


def merged_text(base, mine, theirs, prefer=None):
    """None for a conflict."""
    result = merge("SKILL.md", base.encode(), mine.encode(), theirs.encode(), prefer)
    return None if result.clashes else result.tree["SKILL.md"].read().decode()


SCRIPTS = {
    "words": (" ", lambda n: f"word{n}"),
    "paths": (" ", lambda n: f"docs/{n}/a.md"),
    "code spans": (" ", lambda n: f"`run {n} now`"),
    "Chinese": ("", lambda n: chr(0x6000 + 2 * n) + chr(0x6001 + 2 * n)),
}


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("frame", ["{}\n", "- {}\n- next\n", "---\ndescription: Use {}\n---\n"])
def test_word_changes_merge_exactly_when_a_word_lies_between_them(script, frame):
    space, word = SCRIPTS[script]
    for seed in range(100):
        chance = random.Random(seed)
        size = chance.randint(5, 12)
        ours, new = {chance.randrange(size): 100}, {chance.randrange(size): 200}
        *versions, both = (
            frame.format(space.join(word(changes.get(n, n)) for n in range(size)))
            for changes in ({}, ours, new, ours | new)
        )
        assert merged_text(*versions) == (both if abs(min(ours) - min(new)) > 1 else None)


def test_a_word_merge_keeps_every_change_and_invents_nothing():
    outcomes = set()
    for seed in range(1500):
        chance, numbers = random.Random(seed), count()
        base = [f"w{next(numbers)}" for _ in range(12)]
        sides = [list(base), list(base)]
        for words in chance.choices(sides, k=3):
            at = chance.randint(0, len(words))
            words[at : at + chance.randrange(3)] = [f"w{next(numbers)}" for _ in range(chance.randrange(3))]
        merged = merged_text(*(" ".join(words) + "\n" for words in (base, *sides)))
        outcomes.add(merged is None)
        if merged is not None:
            mine, theirs = map(set, sides)
            assert sorted(merged[:-1].split(" ")) == sorted((mine | theirs) - set(base) | (mine & theirs))
            for words in sides:
                assert [word for word in merged.split() if word in words] == [w for w in words if w in merged.split()]
    assert outcomes == {True, False}


def test_an_appended_section_survives_whatever_happened_above_it():
    section = b"\n## House rules\n\nAsk first.\n\n```sh\nmake check\n```\n"
    for _, base, mine, theirs in stories(600):
        appended_only = merge("SKILL.md", base, base + section, theirs)
        assert not appended_only.clashes and section.strip() in appended_only.tree["SKILL.md"].read()
        if b"```" not in base + mine:  # or my own edit may have put the section inside a fence
            assert section.strip() in merge("SKILL.md", base, mine + section, theirs, "theirs").tree["SKILL.md"].read()


def test_deletions_never_conflict():
    for seed in range(500):
        chance = random.Random(seed)
        lines = [f"line {n}\n" for n in range(10)]
        ours, new = ({n for n in range(10) if chance.random() < 0.4} for _ in range(2))
        *versions, both = ("".join(lines[n] for n in range(10) if n not in cut) for cut in ((), ours, new, ours | new))
        assert merged_text(*versions) == both


def test_a_formatted_copy_never_conflicts_and_says_what_upstream_says():
    shapes = [("* a{}\n", "- a{}\n"), ("|a{}|b|\n", "| a{}  | b |\n"), ("*a{}* b \n", "_a{}_ b\n"), ("# a{}\n",) * 2]
    for seed in range(500):
        chance = random.Random(seed)
        pairs = [[shape.format(n) for shape in chance.choice(shapes)] for n in range(10)]
        base, mine = ([line + "\n" * chance.randrange(3) for line in lines] for lines in zip(*pairs, strict=True))
        theirs = list(base)
        for n in range(3):
            at = chance.randint(0, len(theirs))
            theirs[at : at + chance.randrange(3)] = [f"new a{100 + n}\n"] * chance.randrange(2)
        merged = merged_text(*map("".join, (base, mine, theirs)))
        assert re.findall(r"a\d+", merged) == re.findall(r"a\d+", "".join(theirs))


def test_a_merged_list_counts_up_by_one():
    merges = 0
    for seed in range(500):
        chance, gap = random.Random(seed), "\n" * (seed % 2)
        names = iter(letter * 9 for letter in "abcdefghijklmnop")
        base = [next(names) for _ in range(5)]
        sides = [list(base), list(base)]
        for items in chance.choices(sides, k=3):
            at = chance.randrange(len(items))
            items[at : at + chance.randrange(2)] = [next(names) for _ in range(chance.randrange(2))]
        texts = ("".join(f"{n}. {item}\n{gap}" for n, item in enumerate(items, 1)) for items in (base, *sides))
        if (merged := merged_text(*texts)) is not None:
            merges += 1
            numbers, items = merged.split()[::2], merged.split()[1::2]
            mine, theirs = map(set, sides)
            assert numbers == [f"{n + 1}." for n in range(len(items))]
            assert sorted(items) == sorted((mine | theirs) - set(base) | (mine & theirs))
    assert merges > 400


@pytest.mark.parametrize("line", ["{n}. item {n} has {a} and {b} in it\n", "w{n} {a} x{n} y{n} {b} z{n} "])
def test_many_word_merges_are_quick(line):
    """Either on 5,000 lines, or on one line of 30,000 words."""
    *versions, both = ("".join(line.format(n=n, a=a, b=b) for n in range(5000)) for b in ("b", "T") for a in ("a", "M"))
    started = time.process_time()
    assert merged_text(*versions) == both
    assert time.process_time() - started < 10


def random_tree(chance, modes):
    tree = {}
    for path in chance.sample(["a", "A", "a/b", "a/B", "A/c", "a/b/c", "d"], 3):
        if not collisions([*tree, path]):
            tree[path] = File.of(chance.choice([b"1\n", b"2\n", b"\0"]), chance.choice(modes))
    return tree


def test_every_result_can_be_written():
    regular = [Mode.FILE, Mode.FILE, Mode.EXECUTABLE]
    for seed in range(1500):
        chance = random.Random(seed)
        trees = [random_tree(chance, modes) for modes in (regular, [*regular, Mode.LINK], regular)]
        for prefer in (None, "mine", "theirs"):
            tree, conflicts, _ = merge_trees(*trees, prefer)
            assert not collisions(tree)
            assert bool(conflicts) == bool(unsettled(tree, tree))
            assert not (prefer and conflicts)


def changed_lines(a, b):
    """Checks that the opcodes turn `a` into `b`."""
    i = j = changed = 0
    for tag, start, end, new_start, new_end in opcodes(a, b):
        assert (start, new_start) == (i, j) and (end > start or new_end > new_start)
        assert tag != "equal" or a[start:end] == b[new_start:new_end]
        changed += 0 if tag == "equal" else end - start + new_end - new_start
        i, j = end, new_end
    assert (i, j) == (len(a), len(b))
    return changed


def test_opcodes_turn_one_text_into_the_other():
    chance = random.Random(0)
    for _ in range(2000):
        changed_lines(*(chance.choices([b"a", b"b", b"c"], k=chance.randrange(12)) for _ in range(2)))


@pytest.mark.parametrize("kinds", [1, 7, 50_000])
def test_a_long_file_diffs_and_merges_quickly(kinds):
    base = [b"%d\n" % (index % kinds) for index in range(50_000)]
    mine = [b"first\n", *base[:40_000], b"mine\n", *base[40_000:]]
    theirs = [*base[:20_000], b"theirs\n", *base[20_000:]]
    started = time.process_time()

    assert changed_lines(base, mine) == 2
    changed_lines(base, [line if index % 9 == 0 else b"new\n" for index, line in enumerate(reversed(base))])
    tree, conflicts, _ = merge("a.md", *map(b"".join, (base, mine, theirs)))

    assert not conflicts
    assert tree["a.md"].read() == b"".join([*mine[:20_001], b"theirs\n", *mine[20_001:]])
    assert time.process_time() - started < 10
