"""One side renames a file inside a skill, and the other changes it."""

import random
import time
from dataclasses import replace

import pytest

from skillpm.merge.marks import unsettled
from skillpm.merge.tree import merge_trees
from skillpm.model.paths import collisions
from skillpm.model.tree import File, Mode
from tests.support.scenes import assert_reproducible, finish_work_copy
from tests.support.world import Executable


def text(subject, **lines):
    return "".join(f"{lines.get(f'l{number}', f'Line {number} about {subject}.')}\n" for number in range(1, 21))


def tree(files):
    return {
        path: File.of(data.encode(), Mode.EXECUTABLE if isinstance(data, Executable) else Mode.FILE)
        for path, data in files.items()
    }


def merge(base, mine, theirs, prefer=None):
    return merge_trees(tree(base), tree(mine), tree(theirs), prefer)


def test_every_change_follows_a_rename_by_either_side():
    for seed in range(300):
        chance = random.Random(seed)
        base, sides, expected = {}, ({}, {}), {}
        for number in range(chance.randint(1, 6)):
            old = f"{chance.choice(['', 'docs/'])}{number}.md"
            new = chance.choice([f"moved/{old}", f"renamed-{number}.md", old.upper()])
            renamer, other = chance.sample(sides, 2)
            with_the_move = chance.choice([{}, {"l3": "Changed with the move."}])
            can_delete = other is sides[0] and not with_the_move
            change = chance.choice(["none", "edit", "mode", "same rename", *["delete"] * can_delete])
            edit = {"l15": "Edited."} if change in ("edit", "same rename") else {}
            kind = Executable if change == "mode" else str
            base[old], renamer[new] = text(number), text(number, **with_the_move)
            if change != "delete":
                other[new if change == "same rename" else old] = kind(text(number, **edit))
                expected[new] = kind(text(number, **with_the_move, **edit))
        result = merge(base, *sides)
        assert (result.tree, list(result.clashes)) == (tree(expected), []), seed


def test_whatever_is_renamed_no_edit_vanishes_and_no_paths_collide():
    paths = ["a", "A", "b", "c", "a/x", "b/x", "d/x"]

    def shuffled(chance, files, mark):
        files = dict(files)
        for _ in range(chance.randrange(4)):
            content = files.pop(chance.choice(paths), None) or text(chance.choice("pq"))
            path = chance.choice(paths)
            if chance.random() < 0.8 and not collisions({*files, path}):
                files[path] = content + f"{mark} {chance.random()}\n" * chance.randrange(2)
        return files

    notes = 0
    for seed in range(3000):
        chance = random.Random(seed)
        base = shuffled(chance, {"a": text("a"), "b": text("b"), "c": text("c")}, "base")
        mine, theirs = shuffled(chance, base, "mine"), shuffled(chance, base, "theirs")
        for prefer in (None, "mine", "theirs"):
            result = merge(base, mine, theirs, prefer)
            assert not collisions(result.tree), seed
            assert bool(result.clashes) == bool(unsettled(result.tree, result.tree)), seed
            assert not (prefer and result.clashes), seed
            merged = {line for file in result.tree.values() for line in file.read().decode().splitlines()}
            written = {line for data in (*mine.values(), *theirs.values()) for line in data.splitlines()}
            assert {line for line in written if line.startswith(prefer or ("mine", "theirs"))} <= merged, seed
            notes += len(result.notes)
    assert notes


def test_a_note_says_that_the_edit_followed():
    result = merge({"a.md": text("a")}, {"a.md": text("a", l3="Mine.")}, {"b.md": text("a")})
    assert list(result.notes) == [("b.md", 0, "upstream renamed `a.md` to this, and your edit followed it")]


def test_a_file_that_i_renamed_stays_when_upstream_deletes_it():
    assert merge({"a.md": text("a")}, {"ours.md": text("a")}, {}).tree == tree({"ours.md": text("a")})


def test_a_deletion_conflicts_with_a_rename_that_changes_the_file():
    result = merge({"a.md": text("a")}, {}, {"b.md": text("a", l3="Theirs.")})
    assert result.conflicts == (("b.md", "you deleted it and upstream changed it"),) and not result.notes


@pytest.mark.parametrize(
    "theirs",
    [
        {"b.md": text("a"), "c.md": text("a")},
        {"b.md": text("a", l9="One."), "c.md": text("a", l9="Another.")},
        {"b.md": text("something else")},
    ],
    ids=["twins", "lookalikes", "unrelated"],
)
def test_without_one_clear_match_the_file_counts_as_deleted(theirs):
    result = merge({"a.md": text("a")}, {"a.md": text("a", l3="Mine.")}, theirs)
    assert result.conflicts == (("a.md", "you edited it and upstream deleted it"),)


def test_an_edit_does_not_go_to_the_renaming_of_a_lookalike():
    lookalike = {f"l{number}": f"Other {number}." for number in range(10, 15)}
    base = {"a.md": text("a"), "b.md": text("a", **lookalike)}
    result = merge(base, base | {"a.md": text("a", l3="Mine.")}, {"c.md": text("a", **lookalike, l20="Theirs.")})
    assert [conflict.path for conflict in result.conflicts] == ["a.md"]


def test_identical_files_are_told_apart_by_their_names():
    base = dict.fromkeys(["one/LICENSE", "two/LICENSE", "two/COPYING"], text("a"))
    theirs, edited = {f"lib/{path}": data for path, data in base.items()}, text("a", l3="Mine.")
    assert merge(base, base | {"two/LICENSE": edited}, theirs).tree == tree(theirs | {"lib/two/LICENSE": edited})


def test_a_secret_does_not_follow_to_a_name_that_would_be_saved():
    result = merge({".env": text("a")}, {".env": text("a", l3="KEY=mine")}, {"settings.txt": text("a")})
    assert result.conflicts and b"KEY=mine" not in result.tree["settings.txt"].read()


@pytest.mark.parametrize(("prefer", "path"), [("mine", "mine.md"), ("theirs", "theirs.md")])
def test_two_new_names_conflict_and_the_content_merges(prefer, path):
    sides = {"a.md": text("a")}, {"mine.md": text("a", l3="Mine.")}, {"theirs.md": text("a", l15="Theirs.")}
    assert merge(*sides).conflicts == (
        ("theirs.md", "upstream renamed `a.md` to this, and you renamed it to `mine.md`"),
    )
    assert merge(*sides, prefer).tree == tree({path: text("a", l3="Mine.", l15="Theirs.")})


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({"a.md": text("a"), "new.md": "mine\n"}, {"b.md": text("a", l3="Theirs.")}),
        ({"b.md": text("a", l3="Mine.")}, {"a.md": text("a"), "new.md": "theirs\n"}),
        ({"a.md": text("a", l3="Mine.")}, {"b.md": text("a")}),
    ],
)
def test_the_base_is_read_only_where_hashes_cannot_tell(mine, theirs):
    base = {"a.md": replace(File.of(text("a").encode()), read=lambda: pytest.fail("the base was read"))}
    assert not merge_trees(base, tree(mine), tree(theirs)).clashes


@pytest.mark.parametrize("kind", ["identical", "changed", "from one template"])
def test_ten_thousand_renames_take_seconds(kind):
    def content(number, **lines):
        if kind == "from one template":
            return text("all", l10=f"Only in {number}.", **lines)
        return text("all" if kind == "identical" else number, **lines)

    numbers, change = range(10_000), {} if kind == "identical" else {"l3": "New."}
    base = {f"old/{number}.txt": content(number) for number in numbers}
    theirs = {f"new/{number}.txt": content(number, **change) for number in numbers}
    start = time.process_time()
    result = merge(base, {path: Executable(data) for path, data in base.items()}, theirs)
    assert time.process_time() - start < 30
    assert result.tree == tree({path: Executable(data) for path, data in theirs.items()})


@pytest.fixture
def guide(user, project, registry):
    registry.commit({"skills/pdf/guide.md": text("forms")})
    user.ok("update")
    return user


def test_saved_and_unsaved_edits_follow_and_stay_apart(guide, registry):
    guide.write("pdf/guide.md", text("forms", l3="Saved."))
    guide.ok("save")
    guide.write("pdf/guide.md", text("forms", l3="Saved.", l9="Unsaved."))
    registry.commit({"skills/pdf/guide.md": None, "skills/pdf/docs/forms.md": text("forms", l15="Theirs.")})

    guide.ok("update")

    assert not (guide.skills / "pdf/guide.md").exists()
    assert guide.read("pdf/docs/forms.md") == text("forms", l3="Saved.", l9="Unsaved.", l15="Theirs.")
    guide.ok("restore", "pdf")
    assert guide.read("pdf/docs/forms.md") == text("forms", l3="Saved.", l15="Theirs.")
    assert_reproducible(guide)


def test_a_saved_rename_gets_upstreams_change(guide, registry):
    (guide.skills / "pdf/guide.md").rename(guide.skills / "pdf/ours.md")
    guide.ok("save")
    registry.commit({"skills/pdf/guide.md": text("forms", l15="Theirs.")})
    guide.ok("update")
    assert guide.read("pdf/ours.md") == text("forms", l15="Theirs.") and not (guide.skills / "pdf/guide.md").exists()
    assert_reproducible(guide)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("by_hand", [False, True])
def test_resolve_leaves_one_file_under_the_new_name(guide, registry, saved, by_hand):
    guide.write("pdf/guide.md", text("forms", l3="Mine."))
    if saved:
        guide.ok("save")
    registry.commit({"skills/pdf/guide.md": None, "skills/pdf/forms.md": text("forms", l3="Theirs.", l15="New.")})
    guide.fails(1, "update", saying="forms.md")
    expected = text("forms", l3="Mine.", l15="New.")
    if by_hand:
        assert finish_work_copy(guide, "pdf", {"forms.md": expected}).exit_code == 0
    else:
        guide.ok("resolve", "pdf", "--mine")
    assert guide.read("pdf/forms.md") == expected and not (guide.skills / "pdf/guide.md").exists()


def test_two_new_names_are_settled_in_the_work_copy(guide, registry):
    (guide.skills / "pdf/guide.md").rename(guide.skills / "pdf/ours.md")
    registry.commit({"skills/pdf/guide.md": None, "skills/pdf/forms.md": text("forms", l15="Theirs.")})
    guide.fails(1, "update", saying="you renamed it to `ours.md`")
    assert finish_work_copy(guide, "pdf", {"forms.md.skillpm-theirs": None}).exit_code == 0
    assert guide.read("pdf/ours.md") == text("forms", l15="Theirs.") and not (guide.skills / "pdf/forms.md").exists()
