import pytest

LIKELIHOODS = """
import os, pathlib, threading, time
import cosmotension as ct

unpicklable = threading.Lock()

def gaussian(value, mean):
    with unpicklable:
        exec(os.environ.get("ON_EACH_CALL", ""))
    return -0.5 * (value - mean) ** 2

def a(p):
    return gaussian(p["x"], 0)

b = ct.Dataset(lambda p: gaussian(p["x"] + p["offset"], 4), prior=ct.Prior({"offset": ct.Normal(0, 0.5)}))
"""

STUDY = """
[priors.wide]
x = [-20, 20]

[data]
A = ["mine.py:a"]
B = "mine.py:b"

[[compare]]
between = ["A", "B"]

[sampler]
nlive = 100
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A study with a user's own likelihoods, in a folder other than the working one."""
    folder = tmp_path / "my études"
    folder.mkdir()
    (folder / "mine.py").write_text(LIKELIHOODS)
    (folder / "study.toml").write_text(STUDY)
    monkeypatch.chdir(tmp_path)
    return folder / "study.toml"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
