"""Resumable CAMB runs, and the files that the package reads."""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import camb
import numpy as np
from rich.progress import track

import cosmotension.cosmology
from cosmotension.core.arrays import Floats

WEIGHTS = Path(cosmotension.cosmology.__file__).parent / "theory" / "weights"


def raw_folder(description: str | None) -> Path:
    """The script's one argument: where CAMB's results are kept."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="keeps CAMB's results, so that a second call resumes")
    return parser.parse_args().folder


def resumable(folder: Path, function: Callable[[Floats], Any], points: Floats) -> Floats:
    """`function` at each point, stacked. A point whose result is in `folder` is not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    for index, point in enumerate(track(points, description=folder.name)):
        file = folder / f"{index}.npz"
        if not file.exists() or not np.array_equal(np.load(file)["point"], point):
            np.savez(folder / "partial.npz", point=point, result=function(point))
            (folder / "partial.npz").replace(file)
        results.append(np.load(file)["result"])
    return np.array(results)


def solved(folder: Path, function: Callable, design: Iterable[dict], count: int) -> list[tuple[dict, dict]]:
    """The first `count` points of a design that CAMB can solve, each with `function`'s arrays by name.

    A point whose result is in `folder` is not run again.
    """
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    for index, point in enumerate(design):
        file = folder / f"{index}.npz"
        if not file.exists() or json.loads(str(np.load(file)["point"])) != point:
            try:
                np.savez(folder / "partial.npz", point=json.dumps(point), **function(point))
            except (camb.CAMBError, camb.CAMBValueError):
                continue
            (folder / "partial.npz").replace(file)
        results.append((point, dict(np.load(file))))
        if len(results) == count:
            break
    return results


def as_columns(points: list[dict]) -> dict[str, Floats]:
    """Points by name as a batch."""
    return {name: np.array([point[name] for point in points]) for name in points[0]}


def save_weights(name: str, **arrays: Any) -> None:
    """Write an emulator into the package. Pass its domain and its `held_out_error` too."""
    np.savez_compressed(WEIGHTS / f"{name}.npz", camb_version=camb.__version__, **arrays)
