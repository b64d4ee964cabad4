"""Resumable CAMB runs, and the files that the package reads."""

import argparse
from collections.abc import Callable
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


def save_weights(name: str, **arrays: Any) -> None:
    """Write an emulator into the package. Pass its domain and its `held_out_error` too."""
    np.savez_compressed(WEIGHTS / f"{name}.npz", camb_version=camb.__version__, **arrays)
