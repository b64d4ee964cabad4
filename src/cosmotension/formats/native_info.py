"""A run's `info` as the JSON of our own run file. What an earlier version did not record is unknown."""

import json
from dataclasses import asdict, replace
from typing import Any

from cosmotension.core.distributions import from_description
from cosmotension.core.estimate import Estimate
from cosmotension.core.notes import Note
from cosmotension.core.prior import ModelRecord, Prior
from cosmotension.core.prior_record import CutRecord, PriorRecord
from cosmotension.core.problem import DataRecord, Problem
from cosmotension.runs.fit import Fit
from cosmotension.runs.info import RunInfo


def info_to_json(info: RunInfo) -> str:
    """All of `info` but where it was read from, and the code of its prior's cut."""
    problem, prior = info.problem, info.problem.prior
    plain = asdict(replace(info, problem=Problem()))
    del plain["source"], plain["format"], plain["problem"]
    plain |= {
        "warning_codes": [note.code for note in info.warnings],
        "prior": prior.stated.describe() if prior.stated else None,
        "prior_is_ranges": prior.limits_only,
        "sampled": prior.sampled,
        "allowed_fraction": prior.allowed_fraction and asdict(prior.allowed_fraction),
        "cuts": prior.cuts and [asdict(cut) for cut in prior.cuts],
        "prior_unstated": prior.unstated,
        "model": problem.model and asdict(problem.model),
        "data": [{key: value for key, value in vars(each).items() if key != "code"} for each in problem.data],
        "fixed": dict(problem.fixed),
        "probe_rows": problem.probe_rows,
    }
    return json.dumps(plain, default=lambda array: array.tolist())


def info_from_json(text: str | bytes) -> RunInfo:
    """The inverse of `info_to_json`."""
    plain = json.loads(text)
    problem = _take_problem(plain)
    texts = plain.pop("warnings")
    codes = plain.pop("warning_codes", ["stored"] * len(texts))
    logged, fit = plain.pop("logged_log_z"), plain.pop("fit", None)
    # Version 1 kept this among the settings.
    plain.setdefault("from_nested_sampler", plain["settings"].get("nested", False))
    return RunInfo(
        **plain,
        problem=problem,
        logged_log_z=logged and Estimate(**logged),
        fit=fit and Fit(**fit),
        warnings=tuple(map(Note, codes, texts)),
    )


def _take_problem(plain: dict[str, Any]) -> Problem:
    """The problem, whose keys are removed from `plain`."""
    model = plain.pop("model", None)
    model = model and ModelRecord(**_with_tuples(model))
    described, sampled = plain.pop("prior"), plain.pop("sampled")
    stated = None
    if described is not None:
        stated = Prior({name: from_description(each) for name, each in described.items()}, model=model)
    fraction, cuts = plain.pop("allowed_fraction"), plain.pop("cuts", None)
    prior = PriorRecord(
        stated=stated,
        limits_only=plain.pop("prior_is_ranges"),
        sampled=None if sampled is None else tuple(sampled),
        allowed_fraction=fraction and Estimate(**fraction),
        cuts=None if cuts is None else tuple(CutRecord(**_with_tuples(cut)) for cut in cuts),
        unstated=plain.pop("prior_unstated", ""),
    )
    return Problem(
        prior=prior,
        model=model,
        data=tuple(DataRecord(**_with_tuples(each)) for each in plain.pop("data", ())),
        fixed=plain.pop("fixed", {}),
        probe_rows=tuple(plain.pop("probe_rows", ())),
    )


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
