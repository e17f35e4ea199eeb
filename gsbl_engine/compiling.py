"""What numba's disk cache leaves to its users: saying that a wait is for it, and staying fresh."""

from __future__ import annotations

import hashlib
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from numba.core import event
from numba.extending import is_jitted

from gsbl_engine.core.progress import Cancelled, Reporter

MESSAGE = "Compiling the solvers, once for this installation"


def compiling_reported(reporter: Reporter) -> AbstractContextManager[object]:
    """Inside, `reporter` hears of every kernel that is not found in the cache."""
    listening: AbstractContextManager[object] = event.install_listener(
        "numba:compile", _Announcer(reporter)
    )
    return listening


class _Announcer(event.Listener):
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def on_start(self, _: object) -> None:
        with suppress(Cancelled):  # numba would take it for an error in the kernel
            self._reporter.update(0, message=MESSAGE)

    def on_end(self, _: object) -> None:
        pass


def forget_if_stale(kernel: Any, *sources: str) -> None:
    """Empty the cache of the kernel's package if any of these files of the engine has changed.

    A cached kernel holds the code of all that it calls, but numba looks only at the kernel's own
    file. After an upgrade it would go on running the old code of the others.
    """
    if not is_jitted(kernel):
        return
    engine, folder = Path(__file__).parent, Path(kernel.stats.cache_path)
    code = b"".join((engine / name).read_bytes() for name in sources)
    stamp = folder / f"sources-{hashlib.sha256(code).hexdigest()[:16]}.nbs"
    with suppress(OSError):  # another process is at it too
        if not stamp.exists():
            for path in folder.glob("*.nb[ics]"):
                path.unlink(missing_ok=True)
            stamp.touch()
