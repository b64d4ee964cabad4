"""Draw the README's heat map: `tensions-2026` without DES, whose runs take most of that study's time.

Run it from the top of the repository. A second call resumes from `cosmotension-runs`.
"""

import re
import tempfile
from importlib.resources import files
from pathlib import Path

import cosmotension as ct
from cosmotension.report import plot_sigmas

WITH_DES = re.compile(r'\[\[compare\]\]\nbetween = .*"DES".*\n|^DES = .*\n', re.MULTILINE)

if __name__ == "__main__":
    whole = files("cosmotension.studies").joinpath("builtin/tensions-2026.toml").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "grid.toml")
        study.write_text(WITH_DES.sub("", whole), "utf-8")
        result = ct.run_study(study, out="cosmotension-runs", calibrate=False)
    plot_sigmas(result).figure.savefig("docs/figures/grid.png", dpi=110, bbox_inches="tight")
