"""HTTP to one remote, with git's rules for logins, redirects and proxies, over one kept connection."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import urllib3

from skillpm import __version__
from skillpm.errors import SkillpmError
from skillpm.git.credentials import Login, logins
from skillpm.git.settings import git_config, http_sections, http_setting, patience
from skillpm.model.source import redact
from skillpm.progress import log
from skillpm.threads import ahead

_DISCOVERY = "/info/refs?service=git-upload-pack"
_MOST_REDIRECTS = 10


class Reply(NamedTuple):
    raw: urllib3.BaseHTTPResponse
    url: str  # after redirects


class Session:
    def __init__(self, url: str, login: tuple[str, str] | None) -> None:
        """The first request leaves at once, so that its handshakes take place while dulwich is being imported."""
        self.url = redact(url).rstrip("/")
        self._last: urllib3.BaseHTTPResponse | None = None
        self._first = [ahead(lambda: self._begin(url, login))]

    def _begin(self, url: str, login: tuple[str, str] | None) -> Reply:
        parts = urlsplit(url)
        if parts.username:  # from an `insteadOf` rule
            login = unquote(parts.username), unquote(parts.password or "")
        self._connect(self.url, login, http_sections(self.url))
        return self._send(self.url + _DISCOVERY, {"Accept": "*/*", "Git-Protocol": "version=2"}, None)

    def _connect(self, url: str, login: tuple[str, str] | None, sections: Sequence[tuple[bytes, ...]]) -> None:
        """Start afresh for each host, so that nothing meant for one is sent to another."""
        # Some hosts answer as a git server only to an agent whose name starts like git's.
        self._headers = {"User-Agent": f"git/skillpm/{__version__}", "Pragma": "no-cache", **_extra_headers(sections)}
        self._logins = logins(url, login)
        self._pool = _pool(url)

    def request(self, url: str, headers: dict[str, str], data: bytes | Iterator[bytes] | None) -> Reply:
        """A conversation with a git server always opens with discovery, which is under way already."""
        return self._first.pop()() if self._first else self._send(url, headers, data)

    def _send(self, url: str, headers: dict[str, str], data: bytes | Iterator[bytes] | None) -> Reply:
        if self._last:
            self._last.drain_conn()
        method, redirects = "GET" if data is None else "POST", 0
        login: Login | None = None
        while True:
            raw = self._pool.request(
                method, url, body=data, headers=self._headers | headers, preload_content=False, redirect=False
            )
            log.debug("%s %s: %s", method, url, raw.status)
            if raw.status == 200:
                break
            raw.drain_conn()
            if login and raw.status == 401:
                login.report(accepted=False)
            if (location := raw.get_redirect_location()) and data is None and redirects < _MOST_REDIRECTS:
                url, redirects = self._follow(url, redact(urljoin(url, location))), redirects + 1
            elif raw.status == 401 and (login := next(self._logins, None)):
                basic = urllib3.make_headers(basic_auth=f"{login.user}:{login.password}", basic_auth_encoding="utf-8")
                self._headers["Authorization"] = basic["authorization"]
            else:
                raise _refusal(raw.status)
        if login:
            login.report(accepted=True)
        self._last = raw
        return Reply(raw, url)

    def _follow(self, url: str, target: str) -> str:
        if urlsplit(target).scheme not in ("https", urlsplit(url).scheme):
            raise SkillpmError(f"it redirects to the less secure {target}", "Check the URL")
        if urlsplit(target)[:2] != urlsplit(url)[:2]:
            # A plain `[http]` header may hold a login too, so only those set for this very host are sent.
            self._connect(new := target.removesuffix(_DISCOVERY), None, [s for s in http_sections(new) if len(s) > 1])
        return target


def _refusal(status: int) -> SkillpmError:
    if status in (401, 403):
        hint = "Check the URL, and that `git clone` works without a prompt (on github.com, GH_TOKEN works too)"
        return SkillpmError(f"the server wants a login, and accepted none (HTTP {status})", hint)
    if status == 404:
        return SkillpmError("there is no such repository (HTTP 404)", "Check the URL and your access to it")
    return SkillpmError(f"the server answered HTTP {status}", "Check the URL and your proxy, or try again later")


def _pool(url: str) -> urllib3.PoolManager:
    """dulwich's own sends every scheme to `https_proxy`, ignores `HTTPS_PROXY`, and reads no `GIT_SSL_*`."""

    def path(key: str, variable: str) -> str | None:
        return os.path.expanduser(value) if (value := http_setting(url, key, variable)) else None

    options: dict[str, Any] = {
        "timeout": patience(),
        "retries": False,
        "ca_certs": path("sslCAInfo", "GIT_SSL_CAINFO"),
        "ca_cert_dir": path("sslCAPath", "GIT_SSL_CAPATH"),
        "cert_file": path("sslCert", "GIT_SSL_CERT"),
        "key_file": path("sslKey", "GIT_SSL_KEY"),
    }
    verify = (http_setting(url, "sslVerify") or "").lower()
    if "GIT_SSL_NO_VERIFY" in os.environ or verify in ("false", "no", "off", "0"):
        options["cert_reqs"] = "CERT_NONE"
        urllib3.disable_warnings()
    if not (proxy := _proxy(url)):
        return urllib3.PoolManager(**options)
    try:
        parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        if "@" in parts._replace(auth=None).url:
            raise ValueError
    except ValueError:  # whose text would quote the password
        raise SkillpmError(
            "your proxy's URL cannot be read", "Percent-encode special characters in its password"
        ) from None
    headers = urllib3.make_headers(proxy_basic_auth=unquote(parts.auth)) if parts.auth else None
    return urllib3.ProxyManager(parts._replace(auth=None).url, proxy_headers=headers, **options)


def _proxy(url: str) -> str | None:
    configured = http_setting(url, "proxy")
    if configured is None and not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass  # slow to import

    parts, proxies = urlsplit(url), getproxies()
    if proxy_bypass(parts.netloc):
        return None
    return configured if configured is not None else proxies.get(parts.scheme) or proxies.get("all")


def _extra_headers(sections: Sequence[tuple[bytes, ...]]) -> dict[str, str]:
    lines = [
        os.fsdecode(line) for section in sections[::-1] for line in git_config().get_multivar(section, b"extraHeader")
    ]
    if not all(line.isascii() and line.strip().isprintable() for line in lines):  # the library's error would quote it
        raise SkillpmError("your `http.extraHeader` has a line break or another odd character", "Set it again")
    return {
        name.strip().title(): value.strip() for name, colon, value in (line.partition(":") for line in lines) if colon
    }
