"""The layout of a study file, and its mistakes in plain words."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from cosmotension.core.errors import InputError, unknown
from cosmotension.studies.tuning import MAX_STUDY_BYTES

Method = Literal["nested", "importance"]
Statistic = Literal["log_z", "d_kl", "mean_log_l", "log_r", "log_i", "log_s", "d", "p", "sigma"]
Published = dict[Statistic, tuple[float, float]]
"""Values from the literature, each as [value, error], to print beside ours."""


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_named_distribution(value: Any) -> Any:
    if isinstance(value, list):
        return {"uniform": value}
    if not isinstance(value, dict) or len(value) != 1:
        raise InputError("write a prior as [low, high], or by name, as in { normal = [70, 5] }.")
    return value


def _repeated(names: list[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
Distribution = Annotated[dict[str, list[float]], BeforeValidator(_as_named_distribution)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return table


class SamplerTable(_Table):
    """Options for `sample`. Those left out keep its defaults."""

    method: Method | None = None
    nlive: int | None = None
    nprior: int | None = None
    max_calls: int | None = None
    refine: bool | None = None


class CompareTable(_Table):
    between: Annotated[list[str], Field(min_length=2)] = []
    """One comparison."""
    among: Annotated[list[str], Field(min_length=2)] = []
    """Every pair, each against the rest, and all together."""
    published: dict[str, Published] = {}
    """By prior, for the first model."""

    @property
    def names(self) -> list[str]:
        return self.between or self.among

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.between) == bool(self.among):
            raise InputError('give either `between` or `among`, as in between = ["A", "B"].')
        if name := _repeated(self.names):
            raise InputError(f"{name} is listed twice, but compared data must be independent.")
        return self


class StudyFile(_Table):
    model: Names = []
    models: Names = []
    exact: bool = False
    """Built-in datasets call CAMB, not its emulators."""
    priors: Annotated[dict[str, dict[str, Distribution]], Field(min_length=1)] = {"default": {}}
    data: Annotated[dict[str, Names], Field(min_length=1)]
    compare: list[CompareTable] = []
    sampler: SamplerTable = SamplerTable()
    published: dict[str, dict[str, Published]] = {}
    """By prior, then by run, a joint run being named as `A+B`."""

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        if self.model and self.models:
            raise InputError("give `models` or `model`, not both.")
        if repeated := _repeated(self.models or self.model):
            raise InputError(f"the model {repeated} is listed twice.")
        for name in (name for table in self.compare for name in table.names if name not in self.data):
            raise unknown("name in compare:", name, self.data)
        for name in (*self.published, *(name for table in self.compare for name in table.published)):
            if name not in self.priors:
                raise unknown("prior in published:", name, self.priors)
        labels = [*self.data, *("+".join(table.names) for table in self.compare)]
        for label in (label for runs in self.published.values() for label in runs if label not in labels):
            raise unknown("run in published:", label, labels)
        return self


def parse(path: Path) -> StudyFile:
    """A study file's tables, checked for shape. The messages leave the path to the caller."""
    if path.stat().st_size > MAX_STUDY_BYTES:
        raise InputError(f"a study file holds at most {MAX_STUDY_BYTES:,} bytes. Is this the right file?")
    try:
        return StudyFile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text, which TOML requires: save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise InputError(" ".join(map(_in_words, error.errors()[:3]))) from error


def _in_words(problem: Any) -> str:
    keys = [str(key) for key in problem["loc"] if not isinstance(key, int) and key != "[key]"]
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "literal_error":
        kind, valid = ("method", Method) if keys[-1] == "method" else ("statistic", Statistic)
        cause = str(unknown(kind, problem["input"], get_args(valid)))
    elif keys == ["compare"] and problem["type"] == "list_type":
        cause = "write [[compare]], with two brackets."
    elif keys[0] == "priors" and problem["type"] == "dict_type":
        cause = "give each prior a name, as in [priors.default]."
    else:
        cause = f"{problem['msg'].lower()}."
    return f"in {'.'.join(keys)}: {cause}" if keys else cause
