"""The long mode: `python -m tests.sequences --seeds 500 --steps 40 --jobs 2`, or `--seed N` to replay one."""

import argparse
import os
import shutil
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.sequences.runner import run_forked, run_program
from tests.sequences.steps import play
from tests.sequences.world import Fault, World


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.sequences", description=__doc__)
    parser.add_argument("--seeds", type=int, default=500, help="how many seeds to play")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    parser.add_argument("--steps", type=int, default=40, help="steps for each seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="seeds to play at once")
    parser.add_argument("--seed", type=int, help="play only this seed, print its steps and keep its folder")
    options = parser.parse_args()
    # Most of a command's time would otherwise go to waiting for the disk.
    if os.path.isdir("/dev/shm"):
        tempfile.tempdir = "/dev/shm"
    replay = options.seed is not None
    seeds = [options.seed] if replay else range(options.first, options.first + options.seeds)
    start, failures = time.monotonic(), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for fault in filter(None, pool.map(partial(_play_seed, steps=options.steps, replay=replay), seeds)):
            failures += 1
            print(fault, flush=True)
    print(f"{len(seeds) - failures} of {len(seeds)} seeds passed in {time.monotonic() - start:.0f} s")
    return bool(failures)


def _play_seed(seed, *, steps, replay):
    """Returns the fault that the seed ran into, if any."""
    root = Path(tempfile.mkdtemp(prefix=f"skillpm-seed-{seed}-")).resolve()
    world = World(root, seed, run_program if "SKILLPM_COMMAND" in os.environ else run_forked)
    try:
        play(world, steps)
    except Fault as fault:
        return f"seed {seed}: {fault}".replace(f"{root}/", "")
    except Exception as error:
        return f"seed {seed}: the test itself failed\n{''.join(traceback.format_exception(error))}"
    finally:
        if replay:
            print("\n".join(world.log).replace(f"{root}/", ""), f"The files are in {root}", sep="\n", flush=True)
        else:
            shutil.rmtree(root)
    return None


if __name__ == "__main__":
    sys.exit(main())
