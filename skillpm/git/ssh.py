"""Starting ssh the way git does, and never waiting on it without end."""

import os
import re
import select
import shlex
import subprocess
import tempfile
from typing import IO, Any

from dulwich.client import SSHVendor, SubprocessWrapper

from skillpm.errors import SkillpmError
from skillpm.git.settings import may_prompt, patience, setting


class Ssh(SSHVendor):
    """dulwich's own runs no shell for `GIT_SSH_COMMAND`, lets ssh prompt in a script, and has no time limit."""

    def run_command(  # type: ignore[override]
        self, host: str, command: bytes, username: str | None = None, port: int | None = None, **_: Any
    ) -> SubprocessWrapper:
        program = os.environ.get("GIT_SSH_COMMAND") or setting((b"core",), "sshCommand")
        program = program or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
        name = os.path.basename(shlex.split(program)[0]).lower().removesuffix(".exe")
        destination = f"{username}@{host}" if username else host
        if not re.fullmatch(r"\w[\w.+@:-]*|:[\da-f:]+", destination):
            raise SkillpmError(f"`{destination}` is not a host name", "Check the URL")
        arguments = ["-P" if "plink" in name else "-p", str(port)] if port else []
        if name == "ssh":
            arguments += ["-o", "SendEnv=GIT_PROTOCOL", "-o", f"ConnectTimeout={max(1, round(patience()))}"]
            arguments += [] if may_prompt() else ["-o", "BatchMode=yes"]
        # The user's command is for the shell; what came from the URL only ever arrives as an argument.
        start = shlex.split(program) if os.name == "nt" else ["sh", "-c", f'{program} "$@"', name]
        return _Connection([*start, *arguments, destination, os.fsdecode(command)])


class _Connection(SubprocessWrapper):
    def __init__(self, arguments: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - a pipe that nobody reads would fill and block ssh
        self._patience = None if may_prompt() else patience()  # someone may be typing a passphrase
        process = subprocess.Popen(
            arguments,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"GIT_PROTOCOL": "version=2"},
            start_new_session=not may_prompt(),
        )
        super().__init__(process)
        # dulwich's reader closes the pipe when it is collected, so it has to be kept.
        self._replaced, self.read = self.read, self._read  # type: ignore[assignment]

    def _read(self, count: int) -> bytes:
        assert self.proc.stdout is not None
        data = b""
        while len(data) < count:
            if os.name != "nt" and not select.select([self.proc.stdout], [], [], self._patience)[0]:
                self.proc.kill()
                raise TimeoutError("timed out")
            if not (chunk := os.read(self.proc.stdout.fileno(), count - len(data))):
                self._errors.seek(0)  # dulwich reads it next, to say why ssh hung up
                break
            data += chunk
        self._patience = patience()
        return data

    @property
    def stderr(self) -> IO[bytes]:
        return self._errors
