"""Talking to one remote: its refs, and packs. Every way in which that fails becomes a message here."""

import logging
import mmap
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dulwich.client import GitClient, SSHGitClient, get_transport_and_path
from dulwich.errors import ApplyDeltaError, GitProtocolError, HangupException, NotGitRepository
from dulwich.object_store import ObjectStoreGraphWalker

from skillpm import preload
from skillpm.errors import SkillpmError
from skillpm.git.settings import patience
from skillpm.model.limits import MB
from skillpm.progress import log, status

if TYPE_CHECKING:
    from skillpm.git.session import Session

# It warns on stderr when a server cannot filter, which is handled here.
logging.getLogger("dulwich").setLevel(logging.ERROR)

_FAILURES = GitProtocolError, NotGitRepository, OSError, ValueError, AssertionError


class Refused(SkillpmError):
    """The server was reached and would not send what was asked for."""


class Transport:
    def __init__(self, label: str, url: str, session: "Session | None") -> None:
        """`url` is `label` after `insteadOf`. For HTTP, there is a `session`."""
        self._label = label
        self._failures: tuple[type[Exception], ...] = _FAILURES
        self._client: GitClient
        self._stateless = session is not None
        if session:
            from urllib3.exceptions import HTTPError

            from skillpm.git.http import HttpClient

            self._failures += (HTTPError,)
            self._client, self._path = HttpClient(session), ""
        else:
            with self._explained():
                self._client, self._path = get_transport_and_path(url, thin_packs=False, timeout=patience())
        if isinstance(self._client, SSHGitClient):
            from skillpm.git.ssh import Ssh

            self._client.ssh_vendor = Ssh()

    def refs(self, prefixes: Sequence[bytes]) -> dict[str, str]:
        preload.start()
        with self._explained():
            found = self._client.get_refs(self._path.encode(), ref_prefix=prefixes)
            if found.object_format not in (None, "sha1"):
                raise SkillpmError("it is a SHA-256 repository", "skillpm reads only SHA-1 repositories")
        # Sorted, so that the commit of an annotated tag (`name^{}`) takes the place of the tag itself.
        pairs = sorted((name.decode(errors="replace"), target) for name, target in found.refs.items() if target)
        return {name.removesuffix("^{}"): target.decode() for name, target in pairs}

    def fetch(
        self,
        wants: Sequence[str],
        store: Callable[[memoryview], None],
        *,
        depth: int | None,
        filter_spec: bytes | None,
        have: str | None = None,
        have_ancestors: bool = False,
    ) -> None:
        """The server leaves out what the commit `have` holds, and with `have_ancestors` all that came before it."""
        # On a protocol 0 stream, dulwich can take the reply to `deepen` for the reply to `have`.
        can_tell = depth is None or self._stateless or self._client.protocol_version == 2
        haves: Any = [have.encode()] if have and can_tell else []
        wanted: Any = [want.encode() for want in wants]
        with tempfile.TemporaryFile() as pack:

            def receive(data: bytes) -> int:
                status.info("Receiving %s: %.1f MB", self._label, (pack.tell() + len(data)) / MB)
                return pack.write(data)

            with self._explained():
                self._client.fetch_pack(
                    self._path,
                    lambda refs, depth=None: wanted,
                    ObjectStoreGraphWalker(haves, lambda _: [], shallow=set() if have_ancestors else set(haves)),
                    receive,
                    depth=depth,
                    ref_prefix=[b"HEAD"],
                    filter_spec=filter_spec,
                )
            log.debug("%s sent %d bytes for %d objects", self._label, pack.tell(), len(wants))
            if not pack.tell():
                raise Refused(f"Cannot fetch {self._label}: the server sent nothing", "Try again later")
            pack.flush()
            with mmap.mmap(pack.fileno(), 0, access=mmap.ACCESS_READ) as mapped, memoryview(mapped) as view:
                try:
                    store(view)
                except (ValueError, LookupError, zlib.error, ApplyDeltaError) as error:
                    raise SkillpmError(f"{self._label} sent a damaged pack ({error})", "Try again") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        status.info("Asking %s", self._label)
        try:
            yield
        except SkillpmError as error:
            raise SkillpmError(f"Cannot fetch {self._label}: {error.message}", error.hint) from None
        except self._failures as error:
            cause, hint = _explain(error)
            refused = isinstance(error, GitProtocolError | AssertionError) and "timed out" not in str(error)
            raise (Refused if refused else SkillpmError)(f"Cannot fetch {self._label}: {cause}", hint) from None


def _explain(error: BaseException) -> tuple[str, str]:
    text = str(error)
    if "timed out" in text:
        return f"the server sent nothing for {patience():g} s", "Try again, or raise SKILLPM_TIMEOUT (seconds)"
    if "CERTIFICATE_VERIFY_FAILED" in text:
        return "its TLS certificate is not trusted", "Name your CA with `git config --global http.sslCAInfo FILE`"
    if isinstance(error, HangupException):
        said = " ".join(line.decode(errors="replace").strip() for line in error.stderr_lines or [])
        return said or "the server hung up", "Check that `git ls-remote` works on that URL without a prompt"
    root = error
    while root.__cause__:
        root = root.__cause__
    cause = getattr(root, "strerror", None) or str(root) or "it is not a git repository"
    through = "through the proxy: " if "proxy" in text.lower() else ""
    return through + cause, "Check the URL and your network; `--offline` uses what is cached"
