"""How discovery scales with rows, datasets, states and workers, and how soon a command answers.

    python benchmarks/scale.py [rows] [duration] [datasets] [states] [cold] [workers]

Each size runs in a new process, whose whole peak memory counts. `rows` samples the same motion more
densely, and `duration` records more of it. The exit status is 1 if a mark is missed.
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measuring import gsbl, measured, python
from systems import PREDATION, VAN_DER_POL, lorenz96, write

import gsbl_engine
from gsbl_engine import Settings
from gsbl_engine.pipeline import warm_up

MOST_GROWTH, MOST_MEGABYTES, MOST_COLD, LEAST_SPEED_UP = 12, 4000, 2, 1.6
LEVEL = 0.9  # within the scatter of timings
NOISE = 0.05
# A system, its degree, and its datasets, rows and stretch of time at each size.
SIZES = {
    "rows": (VAN_DER_POL, 3, [(1, 100_000, 4), (1, 1_000_000, 4)]),
    "duration": (VAN_DER_POL, 3, [(1, 5000, 10), (1, 50_000, 100)]),
    "datasets": (PREDATION, 3, [(100, 100, 0.6), (1000, 100, 0.6)]),
    "states": (lorenz96(20), 2, [(1, 1001, 1)]),
}
JOBS = [
    (False, "--draws 200"),
    (False, "--sobol 64"),
    (False, "--ensemble evolution --members 10"),
    (True, "--draws 300000"),
    (True, "--sobol 32768"),
    (True, "--ensemble evolution --members 3000"),
]


def solve_one(name: str, size: int) -> None:
    system, degree, sizes = SIZES[name]
    count, rows, stretch = sizes[size]
    datasets, found = system.datasets(count, rows, NOISE, stretch), []
    warm_up()
    began = time.process_time()
    cost = measured(lambda: found.append(gsbl_engine.discover(datasets, Settings(degree=degree))))
    wrong = len(system.labels ^ set(found[0].model.labels))
    print(json.dumps([*cost, time.process_time() - began, wrong]))


def growth(name: str, _: Path) -> Iterator[bool]:
    costs = []
    for size, (count, rows, _stretch) in enumerate(SIZES[name][2]):
        seconds, megabytes, processor, wrong = json.loads(python(__file__, "--one", name, size))
        costs.append((processor, megabytes))
        print(
            f"{name:9}{count:5,} x {rows:9,} rows {seconds:7.1f} s {processor:7.1f} s of processor "
            f"{megabytes:6.0f} MB {wrong:3} wrong terms"
        )
        yield not wrong and megabytes < MOST_MEGABYTES
    if len(costs) > 1:
        slower, larger = (large / small for small, large in zip(*costs, strict=True))
        print(
            f"{name:9}ten times as much takes {slower:.1f} times the time, {larger:.1f} the memory"
        )
        yield max(slower, larger) <= MOST_GROWTH


def quickest(work: Callable[[], object], repeats: int) -> float:
    return min(measured(work)[0] for _ in range(repeats))


def cold(folder: Path) -> Iterator[bool]:
    """A new process, with the kernels compiled on an earlier day."""
    files = write(PREDATION.datasets(1, 300, NOISE), folder)
    ours = quickest(partial(gsbl, "discover", *files), 3)
    theirs = quickest(partial(python, "-c", "import pysindy"), 3)
    print(
        f"cold     gsbl discover {ours:.2f} s, import pysindy {theirs:.2f} s: {ours / theirs:.2f}"
    )
    yield ours <= MOST_COLD * theirs


def workers(folder: Path) -> Iterator[bool]:
    files = write(VAN_DER_POL.datasets(4, 1000, NOISE, 2), folder)
    for is_large, job in JOBS:
        command = partial(gsbl, "discover", *files, "--degree", 3, *job.split(), "--workers")
        one, two = (quickest(partial(command, count), 1 if is_large else 3) for count in (1, 2))
        print(f"workers  {job:38} one {one:5.1f} s, two {two:5.1f} s: {one / two:.2f}")
        yield one / two >= (LEAST_SPEED_UP if is_large else LEVEL)


def main(names: list[str]) -> int:
    checks = {name: partial(growth, name) for name in SIZES} | {"cold": cold, "workers": workers}
    with tempfile.TemporaryDirectory() as scratch:
        held = {name: list(checks[name](Path(scratch, name))) for name in names or checks}
    missed = [name for name, own in held.items() if not all(own)]
    print("Missed:", ", ".join(missed) or "none")
    return int(bool(missed))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        solve_one(sys.argv[2], int(sys.argv[3]))
    else:
        sys.exit(main(sys.argv[1:]))
