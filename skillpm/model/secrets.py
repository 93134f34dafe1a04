"""Which files hold a secret: `.env` files and private keys."""

import re
from collections.abc import Callable

from skillpm.model.tree import SKILL_MD

_ENV = re.compile(r"\.env(?:rc)?(?:\..*)?|.*\.env", re.IGNORECASE | re.DOTALL)
_EXAMPLE = re.compile(r"(?:\A|[._-])(?:example|sample|template|dist)(?:\.env)?\Z", re.IGNORECASE)
_KEY_NAME = re.compile(r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|.+\.(?:p8|p12|pfx|ppk|jks|keystore)", re.IGNORECASE)
_BEGIN = rb"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_FILE = re.compile(rb"\s*(?:" + _BEGIN + rb"|PuTTY-User-Key-File-\d+:)")
_KEY_IN_JSON = re.compile(rb'"(?:' + _BEGIN + rb"(?:\\r)?\\n|PuTTY-User-Key-File-\d+:)")
# In other text the key's body must follow, or every page and script that mentions the first line would count.
_KEY_IN_TEXT = re.compile(
    _BEGIN + rb"(?:\s|\\[rn])*+(?:[\w-]+: [^\n\\]*+(?:\s|\\[rn])*+)*+[A-Za-z0-9+/]{40}"
    rb"|Private-Lines: \d+(?:\s|\\[rn])*+[A-Za-z0-9+/]{40}"
)


def holds_secret(path: str, read: Callable[[], bytes]) -> bool:
    name = path.rpartition("/")[2]
    if name == SKILL_MD:
        return False
    if (_ENV.fullmatch(name) and not _EXAMPLE.search(name)) or _KEY_NAME.fullmatch(name):
        return True
    data = read().removeprefix(b"\xef\xbb\xbf")
    if name.lower().endswith(".key"):
        return not data.startswith(b"PK\x03\x04")  # a Keynote presentation, which is a zip
    if b"PRIVATE KEY" not in data and b"PuTTY-User-Key-File" not in data:
        return False
    is_json = data.lstrip().startswith((b"{", b"["))
    return bool(_KEY_FILE.match(data) or (is_json and _KEY_IN_JSON.search(data)) or _KEY_IN_TEXT.search(data))
