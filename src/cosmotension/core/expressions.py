"""Users' formulas for parameters, such as `sigma8 * sqrt(omegam / 0.3)`. Nothing here can run other code."""

import ast
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError

_FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "ln": np.log, "log10": np.log10, "abs": np.abs}
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.Constant, *_OPERATORS)


@dataclass(frozen=True)
class Expression:
    """Arithmetic on named columns. It is called with one array for each of its `inputs`."""

    text: str
    inputs: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Expression":
        """The expression, checked. `^` is a power."""
        text = str(text).strip().replace("^", "**")
        try:
            nodes = list(ast.walk(ast.parse(text, mode="eval")))
        except (SyntaxError, ValueError, RecursionError):
            nodes = []
        names = (node.id for node in nodes if isinstance(node, ast.Name) and node.id not in _FUNCTIONS)
        expression = cls(text, tuple(dict.fromkeys(names)))
        if not expression.inputs or not all(isinstance(node, _SYNTAX) for node in nodes):
            raise InputError(
                f"{text!r} is not a formula in a run's parameters. Use their names, numbers, + - * / ** "
                f"and {', '.join(_FUNCTIONS)}."
            )
        expression(*np.ones((len(expression.inputs), 1)))
        return expression

    def __call__(self, *columns: Floats) -> Floats:
        from simpleeval import InvalidExpression, SimpleEval

        names = dict(zip(self.inputs, columns, strict=True))
        try:
            with np.errstate(all="ignore"):
                values = SimpleEval(_OPERATORS, _FUNCTIONS, names).eval(self.text)
            return np.asarray(values, dtype=float)
        except (InvalidExpression, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the formula {self.text!r} cannot be evaluated: {error}") from error

    @property
    def scale(self) -> float | None:
        """The factor, if all that it does is to multiply one column by a positive number."""
        if len(self.inputs) > 1:
            return None
        trial = np.array([-2.0, 1.0, 3.0])
        factors = self(trial) / trial
        return float(factors[1]) if factors[1] > 0 and np.allclose(factors, factors[1], atol=0) else None
