"""`cache` shows the cache's folder, or empties it."""

from typing import NamedTuple

from skillpm.disk.places import cache_folder
from skillpm.git.cache import files_in


class CacheState(NamedTuple):
    path: str
    freed: int | None = None  # bytes
    dry_run: bool = False


def show_cache() -> CacheState:
    return CacheState(str(cache_folder()))


def clean_cache(*, dry_run: bool) -> CacheState:
    files = files_in(cache_folder())
    freed = sum(file.stat().st_size for file in files)
    for file in () if dry_run else files:
        file.unlink(missing_ok=True)
    return CacheState(str(cache_folder()), freed, dry_run)
