"""Any Cobaya model as a dataset, with its priors kept out of log L."""

import hashlib
import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.cobaya_priors import cobaya_distribution
from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import Uniform
from cosmotension.core.errors import InputError, require
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior

_PEAK_SEARCH_POINTS = 2000
_PEAK_MARGIN = 0.1


class CobayaDataset(Dataset):
    """A Cobaya model's likelihood, with what else its input says of the parameters."""

    wrapped: "_Model"

    @property
    def fixed(self) -> dict[str, Any]:
        """The values of the parameters that it fixes."""
        return dict(self.wrapped.model.parameterization.constant_params())

    @property
    def computed(self) -> set[str]:
        """The parameters that it works out from those that it samples."""
        names = self.wrapped.model.parameterization
        return {*names.input_params(), *names.derived_params()} - {*names.sampled_params(), *self.fixed}

    @property
    def has_boltzmann_code(self) -> bool:
        """Whether it runs CAMB or CLASS, which have a default for every parameter that it leaves out."""
        return not {"camb", "classy"}.isdisjoint(self.wrapped.model.theory)

    @property
    def labels(self) -> dict[str, str]:
        """The LaTeX of each parameter that has any."""
        entries = self.wrapped.model.info().get("params") or {}
        return {
            key: each["latex"] for key, each in entries.items() if isinstance(each, dict) and "latex" in each
        }

    @property
    def derived_names(self) -> tuple[str, ...]:
        """The derived parameters that Cobaya would store."""
        return tuple(self.wrapped.model.parameterization.derived_params())

    def derived(self, p: Columns) -> Floats:
        """Those parameters, (n, k). Where the likelihood is zero they may be NaN."""
        model = self.wrapped.model
        table = np.full((len(rows := self.wrapped.rows(p)), len(self.derived_names)), np.nan)
        for row, derived in zip(rows, table, strict=True):
            if model.parameterization.output_params():
                values = model.loglike(row)[1]
            else:
                model.parameterization.to_input(row)
                by_name = model.parameterization.to_derived({})
                values = [by_name[name] for name in self.derived_names]
            if len(values):
                derived[:] = values
        return table


def cobaya_dataset(model: Any, *, name: str = "cobaya") -> Dataset:
    """A dataset from a Cobaya `Model`, its input dictionary, or the path of its YAML file.

    The dataset's prior is the model's, and a shared prior overrides it parameter by parameter.
    Parameters that no theory code uses are declared fast.
    """
    wrapped = _Model(model)
    cobaya = wrapped.model
    entries = cobaya.parameterization.sampled_params_info()
    distributions = {key: cobaya_distribution(entries[key]["prior"]) for key in cobaya.prior.params}
    code = cobaya.info().get("prior") or {}
    keys = [f"{key}_{_fingerprint(code[key])}" for key in cobaya.prior.external]
    peaks = {key: _peak(wrapped, i, Prior(distributions)) for i, key in enumerate(keys)}
    distributions |= {f"u_{key}": Uniform(0, 1) for key, peak in peaks.items() if peak is not None}
    theories = list(cobaya.theory.values())
    slow = {
        key for key, users in cobaya.sampled_dependence.items() if any(each in theories for each in users)
    }
    dataset = CobayaDataset(
        wrapped.log_likelihood,
        prior=Prior(distributions, where=_ExternalPriors(wrapped, peaks) if peaks else None),
        name=name,
        fast=[key for key in distributions if key not in slow] if slow else (),
    )
    vars(dataset).update(wrapped=wrapped)
    return dataset


class _Model:
    """A Cobaya model over batches. It travels to workers as its input, and is built again there."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, os.PathLike):
            source = os.fspath(source)
        is_input = isinstance(source, str | Mapping)
        self.model = require("cobaya.model", "cobaya").get_model(source) if is_input else source

    def __reduce__(self) -> tuple[Any, ...]:
        return _Model, (self.model.info(),)

    def rows(self, p: Columns) -> Floats:
        return np.column_stack([p[name] for name in self.model.prior.params])

    def log_likelihood(self, p: Columns) -> Floats:
        return np.array([self.model.loglike(row, return_derived=False) for row in self.rows(p)])

    def log_external_priors(self, p: Columns) -> Floats:
        """(n, number of entries in the model's `prior` block)."""
        inputs = map(self.model.parameterization.to_input, self.rows(p))
        values = [self.model.prior.logps_external(each) for each in inputs]
        return np.reshape(values, (-1, len(self.model.prior.external)))


@dataclass(frozen=True)
class _ExternalPriors:
    """Cobaya's joint priors as a cut.

    With u uniform, keeping u < π(θ) / max π leaves θ with the density π, properly normalised.
    A prior that is flat wherever it is not zero needs no u, and has the peak None.
    Each entry has a u of its own, as two priors under one u would give their minimum and not their product.
    """

    model: _Model
    peaks: Mapping[str, float | None]

    def __call__(self, p: Columns) -> Bools:
        log_priors = self.model.log_external_priors(p)
        allowed = np.all(log_priors > -np.inf, axis=1)
        for (name, peak), log_prior in zip(self.peaks.items(), log_priors.T, strict=True):
            finite = log_prior[log_prior > -np.inf]
            if len(finite) and (np.ptp(finite) > 0 if peak is None else finite.max() > peak):
                raise InputError(
                    f"Cobaya's prior {name!r} has a peak too sharp to find: narrow its parameters' ranges."
                )
            if peak is not None:
                allowed &= p[f"u_{name}"] < np.exp(log_prior - peak)
        return np.asarray(allowed)


def _peak(model: _Model, index: int, prior: Prior) -> float | None:
    """An upper bound on one external log prior, or None if it is flat."""
    from scipy.optimize import minimize

    def log_prior(u: Floats) -> Floats:
        return model.log_external_priors(prior.columns(prior.transform(np.atleast_2d(u))))[:, index]

    u = np.random.default_rng(0).random((_PEAK_SEARCH_POINTS, len(prior.names)))
    values = log_prior(u)
    if np.all((values == values.max()) | (values == -np.inf)):
        return None
    bounds = [(1e-9, 1 - 1e-9)] * len(prior.names)
    best = minimize(lambda x: -log_prior(x)[0], u[values.argmax()], method="Nelder-Mead", bounds=bounds)
    return float(_PEAK_MARGIN - best.fun)


def _fingerprint(code: Any) -> str:
    """A short digest of the code of an entry in the `prior` block."""
    import cloudpickle

    if inspect.isfunction(code):  # without the place where it was written
        body, used = code.__code__, inspect.getclosurevars(code)
        code = (body.co_code, body.co_consts, body.co_names, body.co_varnames, code.__defaults__, used[:2])
    text = "".join(code.split()).encode() if isinstance(code, str) else cloudpickle.dumps(code)
    return hashlib.sha256(text).hexdigest()[:6]
