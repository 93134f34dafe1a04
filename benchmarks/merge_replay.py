"""Replay the changes that git repositories made to their `SKILL.md` files against local edits, beside git.

    python benchmarks/merge_replay.py REPO...

Exits 1 unless skillpm has at most half of git's conflicts, loses no change, and gives git's bytes where both merge.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from skillpm.merge.tree import merge_trees
from skillpm.model.tree import SKILL_MD, File, to_crlf, to_lf

PAGE = re.compile(rb"(---\n)(.*?\n)(---\n.*)", re.DOTALL)
DESCRIPTION = re.compile(rb"^description:.*\n(?:\n*[ \t].*\n)*", re.MULTILINE)
LINE, WORD = re.compile(rb".+"), re.compile(rb"\w+|\S")
COLUMNS = ("cases", "git conflicts", "skillpm conflicts", "only skillpm conflicts", "lost a change", "bytes differ")


# An edit sees only the base, so it cannot steer towards or away from what upstream changed.
def append_section(header: bytes, body: bytes, _: random.Random) -> tuple[bytes, bytes]:
    return header, body.removesuffix(b"\n") + b"\n\n## Team notes\n\nAsk in the team channel before you deploy.\n"


def change_description(header: bytes, body: bytes, _: random.Random) -> tuple[bytes, bytes]:
    return DESCRIPTION.sub(b"description: Use when working in our monorepo.\n", header, count=1), body


def add_key(header: bytes, body: bytes, _: random.Random) -> tuple[bytes, bytes]:
    return header + b"owner-team: platform\n", body


def change_line(header: bytes, body: bytes, chance: random.Random) -> tuple[bytes, bytes]:
    lines = body.split(b"\n")
    if written := [index for index, line in enumerate(lines) if index and line.strip()]:
        lines[chance.choice(written)] += b" (but see our team notes)"
    return header, b"\n".join(lines)


EDITS: dict[str, Callable[[bytes, bytes, random.Random], tuple[bytes, bytes]]] = {
    "append a section": append_section,
    "change the description": change_description,
    "add a frontmatter key": add_key,
    "change a line": change_line,
}


def git(repo: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repo, *arguments], check=True, stdout=subprocess.PIPE).stdout


def changes(repo: Path) -> Iterator[tuple[bytes, bytes]]:
    """Each distinct change to a `SKILL.md`, as its content before and after."""
    options = "--no-merges", "--no-renames", "--diff-filter=M", "--raw", "--no-abbrev", "--format="
    log = git(repo, "log", *options, "--", f":(glob)**/{SKILL_MD}").decode()
    for old, new in dict.fromkeys(re.findall(r"^:100\d+ 100\d+ (\w+) (\w+)", log, re.MULTILINE)):
        if old != new:
            yield git(repo, "cat-file", "blob", old), git(repo, "cat-file", "blob", new)


def edited(base: bytes, seed: int) -> Iterator[tuple[str, bytes]]:
    if not (page := PAGE.fullmatch(to_lf(base))):
        return
    for name, edit in EDITS.items():
        local = page[1] + b"".join(edit(page[2], page[3], random.Random(b"%d %s" % (seed, base))))
        if local != page[0]:
            yield name, to_crlf(local) if b"\r\n" in base else local


def merge_with_git(base: bytes, local: bytes, upstream: bytes) -> bytes | None:
    with TemporaryDirectory() as folder:
        versions = {"local": local, "base": base, "upstream": upstream}
        for name, data in versions.items():
            Path(folder, name).write_bytes(data)
        result = subprocess.run(["git", "merge-file", "--stdout", *versions], cwd=folder, stdout=subprocess.PIPE)
    if result.returncode > 127:  # below that, the number of conflicts
        result.check_returncode()
    return None if result.returncode else result.stdout


def merge_with_skillpm(base: bytes, local: bytes, upstream: bytes) -> bytes | None:
    old, mine, theirs = ({SKILL_MD: File.of(data)} for data in (base, local, upstream))
    merge = merge_trees(old, mine, theirs)
    return None if merge.conflicts else merge.tree[SKILL_MD].read()


def loses_a_change(base: bytes, local: bytes, upstream: bytes, merged: bytes) -> bool:
    """Judged without a diff: each line must occur as often as the two sides' additions and removals leave it.

    A line that was merged by words is one that neither side wrote, so where lines do not add up, words must.
    """
    versions = [to_lf(data) for data in (base, local, upstream, merged)]
    return not any(adds_up(*(Counter(unit.findall(data)) for data in versions)) for unit in (LINE, WORD))


def adds_up(old: Counter[bytes], mine: Counter[bytes], theirs: Counter[bytes], result: Counter[bytes]) -> bool:
    return all(result[unit] == mine[unit] + theirs[unit] - old[unit] for unit in old + mine + theirs + result)


def judge(base: bytes, local: bytes, upstream: bytes) -> dict[str, bool]:
    by_git, by_skillpm = merge_with_git(base, local, upstream), merge_with_skillpm(base, local, upstream)
    findings = (
        True,
        by_git is None,
        by_skillpm is None,
        by_skillpm is None and by_git is not None,
        by_skillpm is not None and loses_a_change(base, local, upstream, by_skillpm),
        by_skillpm is not None and by_git is not None and by_skillpm != by_git,
    )
    return dict(zip(COLUMNS, findings, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repos", metavar="REPO", nargs="+", type=Path, help="a clone with its history")
    parser.add_argument("--seed", type=int, default=0, help="decides which line is changed")
    arguments = parser.parse_args()

    rows: dict[str, Counter[str]] = {name: Counter() for name in EDITS}
    for repo in arguments.repos:
        for base, upstream in changes(repo):
            for name, local in edited(base, arguments.seed):
                rows[name].update(column for column, found in judge(base, local, upstream).items() if found)
    total = rows["all"] = sum(rows.values(), Counter())

    print(f"{'local edit':24}", *COLUMNS, sep="  ")
    for name, row in rows.items():
        print(f"{name:24}", *(f"{row[column]:{len(column)}}" for column in COLUMNS), sep="  ")
    halved = 2 * total["skillpm conflicts"] <= total["git conflicts"]
    return 0 if total["cases"] and halved and not total["lost a change"] and not total["bytes differ"] else 1


if __name__ == "__main__":
    sys.exit(main())
