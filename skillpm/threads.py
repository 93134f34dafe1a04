"""Waiting for several things at once."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from skillpm.errors import SkillpmError, explain

K = TypeVar("K")
T = TypeVar("T")
_MOST_THREADS = 24


def side_by_side(keys: Iterable[K], work: Callable[[K], T]) -> Mapping[K, T | SkillpmError]:
    """`work` for each key, in the keys' order, with a failure as that key's result."""
    ordered = list(dict.fromkeys(keys))
    pending = iter(ordered)
    results: dict[K, T | SkillpmError] = {}
    bugs: list[Exception] = []

    def run() -> None:
        for key in pending:
            try:
                results[key] = work(key)
            except Exception as error:
                if cause := explain(error):
                    results[key] = cause
                else:
                    bugs.append(error)

    # Daemons, unlike a pool's threads, do not make Ctrl-C wait for a stalled server.
    threads = [threading.Thread(target=run, daemon=True) for _ in range(min(len(ordered), _MOST_THREADS) - 1)]
    for thread in threads:
        thread.start()
    run()
    for thread in threads:
        thread.join()
    if bugs:
        raise bugs[0]
    return {key: results[key] for key in ordered}
