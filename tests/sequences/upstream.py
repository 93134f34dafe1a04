"""The registry, and a record of what each of its commits holds."""

import re

from tests.sequences.lines import marks_in
from tests.support.world import write_files

SHARED = "common"
RANGE = "^1"
_SKILLS = ("alpha", "bravo", "delta")


class Upstream:
    """A skill's *family* is its first name. A rename adds a suffix to that, so the family can be read from any name."""

    def __init__(self, world):
        self.world, self.rng, self.marks = world, world.rng, world.marks
        self.path = world.root / "registry"
        self.url = self.path.as_uri()
        self.commits, self.tags = {}, {}
        self.files = {f"skills/{SHARED}/guide.md": self.marks.new_file("upstream", SHARED, 3)}
        for name in _SKILLS:
            version = self.rng.choice(["", "version: 1.0.0\n"])
            links = self.rng.choice(["", "", f" [guide](../{SHARED}/guide.md)"])
            header = f"---\nname: {name}\ndescription: About {name}.\n{version}---\n"
            self.files[f"skills/{name}/SKILL.md"] = f"{header}{self.marks.new_file('upstream', name, 4)}See:{links}\n"
            self.files[f"skills/{name}/notes.md"] = self.marks.new_file("upstream", f"the notes of {name}", 2)
            self.files[f"skills/{name}/.env.example"] = f"KEY_FOR_{name}=\n"
        self.path.mkdir()
        world.git(self.path, "init", "-q", "-b", "main")
        self._commit("starts")
        self.tag()

    @property
    def head(self):
        return next(reversed(self.commits))

    def names(self, commit=None):
        files = self.commits[commit] if commit else self.files
        return sorted(path.split("/")[1] for path in files if path.endswith("/SKILL.md"))

    def marks_at(self, commit, family):
        files = self.commits[commit].items()
        return marks_in("".join(text for path, text in files if family_of(path) == family))

    def newest_allowed(self, asked):
        if asked == RANGE:
            return next(reversed(self.tags.values()))
        return self.tags.get(asked, asked) if asked else self.head

    def change_line(self, name):
        path = self.rng.choice([path for path in self.files if _is_changeable(path, family_of(name))])
        old = self.rng.choice(sorted(marks_in(self.files[path])))
        new = self.marks.new("upstream", self.marks.slot_of[old])
        self.files[path] = self.files[path].replace(f"{old}\n", f"{new}\n")
        if self.rng.random() < 0.2:
            self.files[path] = re.sub(r"version: .*", f"version: 1.{len(self.commits)}.0", self.files[path])
        self._commit(f"replaces {old} with {new} in {path}")

    def add_file(self):
        mark = self.marks.new("upstream")
        path = f"skills/{self.rng.choice([*self.names(), SHARED])}/more/{len(self.commits)}.md"
        self.files[path] = f"{mark}\n"
        self._commit(f"adds {path} with {mark}")

    def add_link(self):
        name, sibling = self.rng.sample(self.names(), 2)
        target = self.rng.choice([f"../{sibling}/SKILL.md", f"../{SHARED}/guide.md"])
        path = f"skills/{name}/SKILL.md"
        self.files[path] = f"{self.files[path].rstrip()} [more]({target})\n"
        self._commit(f"links {name} to {target}")

    def rename(self):
        old = self.rng.choice(self.names())
        new = f"{family_of(old)}-{len(self.commits)}"
        self.files = {
            path.replace(f"/{old}/", f"/{new}/"): re.sub(rf"(name: |\.\./){old}(?=[\n/])", rf"\g<1>{new}", text)
            for path, text in self.files.items()
        }
        write_files(self.path, {f"skills/{old}": None})
        self._commit(f"renames {old} to {new}")

    def tag(self):
        tag = f"v1.{len(self.tags)}.0"
        self.tags[tag] = self.head
        self.world.git(self.path, "tag", tag)
        self.world.note(f"upstream tags {tag}")

    def _commit(self, what):
        before = self.commits[self.head] if self.commits else {}
        write_files(self.path, {path: text for path, text in self.files.items() if before.get(path) != text})
        self.world.git(self.path, "add", "-A")
        self.world.git(self.path, "commit", "-q", "--allow-empty", "-m", what)
        self.commits[(self.path / ".git/refs/heads/main").read_text().strip()] = dict(self.files)
        self.world.note(f"upstream {what} ({self.head[:7]})")


def family_of(text):
    """The first family that a name, a path or a file's text mentions."""
    found = re.search("|".join([*_SKILLS, SHARED]), text)
    return found and found[0]


def _is_changeable(path, family):
    # Git leaves an added file behind when it takes an update back. If upstream then changed that file,
    # nothing could tell the leftover from a file of the user's.
    return family_of(path) == family and path.endswith(".md") and "/more/" not in path
