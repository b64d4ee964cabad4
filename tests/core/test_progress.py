import io

import pytest

import cosmotension as ct
from cosmotension.core.progress import counted


@pytest.mark.parametrize("terminal", [True, False])
def test_bars_show_only_on_a_terminal(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    ct.sample(lambda x: -(x[:, 0] ** 2), ct.Prior({"x": ct.Uniform(-5, 5)}), nlive=20, refine=False)
    assert list(counted("abc", "Counting", 3)) == ["a", "b", "c"]
    shown = stream.getvalue()
    assert ("calls" in shown and "3 of 3" in shown) if terminal else not shown.strip()
