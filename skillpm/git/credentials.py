"""Logins for an HTTP remote. They live in memory only."""

import netrc
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from skillpm.git.settings import may_prompt, patience


class Login(NamedTuple):
    user: str
    password: str
    answer: str | None = None  # what a credential helper said, to tell it how that went

    def __repr__(self) -> str:
        return "Login(...)"

    def report(self, *, accepted: bool) -> None:
        if self.answer:
            _ask_git("approve" if accepted else "reject", self.answer)


def logins(url: str, given: tuple[str, str] | None) -> Iterator[Login]:
    """Each login worth trying on `url`. A helper, which may prompt, is asked only when the others have failed."""
    parts = urlsplit(url)
    if given:
        yield Login(*given)
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
    if token and (parts.scheme, parts.netloc) == ("https", "github.com"):
        yield Login("x-access-token", token)
    with suppress(OSError, netrc.NetrcParseError):
        if machine := netrc.netrc().hosts.get(parts.hostname or ""):
            yield Login(machine[0], machine[2] or "")
    # A lone name before the `@` may be a token, so the helper hears it only once that has failed.
    user = f"username={given[0]}\n" if given and not given[1] and given[0].isprintable() else ""
    answer = _ask_git("fill", f"url={url}\n{user}\n")
    fields = dict(line.split("=", 1) for line in answer.splitlines() if "=" in line)
    if "password" in fields:
        yield Login(fields.get("username", ""), fields["password"], answer)


def _ask_git(action: str, question: str) -> str:
    """Credential helpers are git's to run. Without git there are none."""
    quiet = {} if may_prompt() else {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    try:
        done = subprocess.run(
            ["git", "credential", action],
            input=question,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            env=os.environ | quiet,
            encoding="utf-8",
            errors="replace",
            timeout=patience() if quiet else None,
            start_new_session=bool(quiet),
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout if done.returncode == 0 else ""
