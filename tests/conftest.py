import importlib
import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test workers share the cores, and so do the commands that they start.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

if os.environ.get("COSMOTENSION_SEED_SHIFT") and "seed_shift" not in os.environ.get("PYTHONPATH", ""):
    importlib.import_module("tests.seed_shift.sitecustomize")
    # Python runs that file as it starts, so every process that a test starts has the shift too.
    folders = [str(Path(__file__).parent / "seed_shift"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which belong to their authors and are not shipped."""
    folder = os.environ.get("COSMOTENSION_TEST_DATA")
    if not folder or not (Path(folder) / "data").is_dir():
        reason = "real data absent: set COSMOTENSION_TEST_DATA to the folder with data/ and reference/"
        if os.environ.get("COSMOTENSION_REQUIRE_DATA"):
            pytest.fail(reason)
        pytest.skip(reason)
    root = Path(folder).resolve()
    os.environ.setdefault("COSMOTENSION_DATA", str(root / "data" / "cosmology"))
    return root


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Runs that `compare` stores go to a folder of the test session, not to the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def logging_level_restored():
    """Cobaya sets the root logger's level, which would silence the tests that come after its own."""
    level = logging.root.level
    yield
    logging.root.setLevel(level)
