"""What holds for every merge and diff, on seeded random input."""

import random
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
