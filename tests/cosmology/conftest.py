import hashlib

import pytest

from cosmotension.cosmology import downloads


@pytest.fixture
def fake_files(tmp_path, monkeypatch):
    """`fake_files(name, write)` pins, in place of a real data file, one that `write(path)` makes."""
    monkeypatch.setenv("COSMOTENSION_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / "cache")

    def pin(name, write):
        assert name in downloads.sources()
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
        source = downloads.Source("", hashlib.sha256(path.read_bytes()).hexdigest())
        monkeypatch.setitem(downloads.sources(), name, source)

    return pin
