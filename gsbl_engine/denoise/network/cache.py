"""Trained outcomes on disk, where every process finds them. A cache that fails is just empty."""

from __future__ import annotations

import os
import uuid
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import digest
from gsbl_engine.denoise.network.outcome import Outcome

MOST_BYTES = 200_000_000


def key(study: Study, settings: Settings) -> str:
    """A digest of just what decides the outcome, the code that makes it included."""
    tables = [
        (run.dataset, table.shape, table.tobytes())
        for run in study.runs
        for table in (run.time, run.values, *(vars(run.forcing).values() if run.forcing else ()))
    ]
    packages = (Path(__file__).parents[2] / name for name in ("denoise", "kalman"))
    code = [path.read_bytes() for one in packages for path in sorted(one.rglob("*.py"))]
    chosen = (settings.smoothing, settings.keep_glitches, settings.seed, study.variables.order)
    return digest(([digest(table) for table in tables], code, [float(one) for one in chosen]))


def load(name: str) -> Outcome | None:
    path = _folder() / f"{name}.npz"
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            outcome = Outcome(*(saved[field] for field in Outcome._fields))
    except (OSError, EOFError, ValueError, KeyError, BadZipFile):
        return None
    with suppress(OSError):
        path.touch()
    return outcome


def store(name: str, outcome: Outcome) -> None:
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        # Another process may be reading. A draft that a stop leaves behind is pruned in its turn.
        draft = _folder() / f"draft-{uuid.uuid4().hex}.npz"
        np.savez(draft, **outcome._asdict())
        draft.replace(_folder() / f"{name}.npz")
    with suppress(OSError):
        _prune()


def _folder() -> Path:
    root = os.environ.get("GSBL_CACHE") or user_cache_path("gsbl-workbench", appauthor=False)
    return Path(root) / "denoising-network"


def _prune() -> None:
    """Delete the files that were used longest ago."""
    total = 0
    for path in sorted(_folder().glob("*.npz"), key=lambda one: -one.stat().st_mtime):
        total += path.stat().st_size
        if total > MOST_BYTES:
            path.unlink()
