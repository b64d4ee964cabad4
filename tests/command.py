"""Running the `cosmotension` command in tests."""

import contextlib
import io
import json
import sys
from typing import NamedTuple

from cosmotension.cli.app import main

COMMAND = [sys.executable, "-m", "cosmotension"]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=_not_json)


def _not_json(constant):
    raise AssertionError(f"{constant} is not JSON")


def command(*arguments):
    """The command, in this process. A traceback fails the test."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
    return Outcome(code, out.getvalue(), err.getvalue())
