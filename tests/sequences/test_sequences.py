"""A few seeds through the real command. `python -m tests.sequences` plays many more."""

import pytest

from tests.sequences.runner import run_program
from tests.sequences.steps import play
from tests.sequences.world import World


@pytest.mark.parametrize("seed", range(3))
def test_random_teamwork_breaks_no_promise(tmp_path, seed):
    world = World(tmp_path.resolve(), seed, run_program)
    try:
        play(world, steps=30)
    finally:
        print("\n".join(world.log))
