"""dulwich's HTTP client on a `Session`."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dulwich.client import AbstractHttpGitClient

from skillpm.errors import SkillpmError
from skillpm.git.session import Session


class _Response(NamedTuple):
    content_type: str | None
    redirect_location: str

    def close(self) -> None:
        """Left to the next request, which drains the reply and so keeps the connection."""


class HttpClient(AbstractHttpGitClient):
    def __init__(self, session: Session) -> None:
        super().__init__(session.url, dumb=False, thin_packs=False)
        self._session = session
        self._discovered: Any = None

    def _get_url(self, path: str | bytes) -> str:
        return self._base_url

    def _discover_references(
        self, service: bytes, base_url: str, protocol_version: int | None = None, ref_prefix: Any = None
    ) -> Any:
        # dulwich asks for capabilities and refs again before every fetch: two round trips for nothing.
        if self._discovered is None or ref_prefix != [b"HEAD"]:
            self._discovered = super()._discover_references(service, base_url, protocol_version, ref_prefix)
            self._base_url = self._discovered[2]
            if self.dumb:
                raise SkillpmError("the address does not answer as a git server", "Check the URL")
        return self._discovered

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        raw, reached = self._session.request(url, headers or {}, data)
        return _Response(raw.headers.get("Content-Type"), reached if reached != url else ""), raw.read
