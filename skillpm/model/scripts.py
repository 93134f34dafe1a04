"""Which files are scripts, and what runs them."""

import posixpath

from skillpm.model.tree import File, Mode

RUNTIMES = {
    ".py": "python",
    ".sh": "sh",
    ".bash": "bash",
    ".zsh": "zsh",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".ts": "node",
    ".rb": "ruby",
    ".pl": "perl",
    ".php": "php",
    ".lua": "lua",
    ".ps1": "pwsh",
    ".bat": "cmd",
    ".cmd": "cmd",
}


def is_script(path: str, file: File) -> bool:
    """It is executable, is named like a script, or has a shebang."""
    if (file.mode is Mode.EXECUTABLE and not path.endswith(".md")) or posixpath.splitext(path)[1].lower() in RUNTIMES:
        return True
    return file.read().startswith(b"#!")
