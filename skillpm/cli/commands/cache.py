"""The subcommands of `skillpm cache`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.output import say
from skillpm.cli.render.view import View
from skillpm.commands.cache import CacheState, clean_cache, show_cache
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_cache(cache: CacheState, view: View) -> None:
    if cache.freed is None:
        say(cache.path)
    else:
        say(f"{'Would free' if cache.dry_run else 'Freed'} {cache.freed / 2**20:.1f} MB in {cache.path}")


@command(app, "dir", example="cache dir", show=_show_cache, scoped=False)
def run_dir(ws: Workspace) -> CacheState:
    """Print the cache's folder."""
    return show_cache()


@command(app, "clean", example="cache clean", show=_show_cache, changes=True, scoped=False)
def run_clean(ws: Workspace) -> CacheState:
    """Empty the cache. Bases and history are not in it."""
    return clean_cache(dry_run=ws.dry_run)
