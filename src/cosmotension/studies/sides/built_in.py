"""Built-in data beside someone's chain: in the chain's model, and under its prior where it states one."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.core.quantities import LCDM_VALUES, QUANTITIES
from cosmotension.cosmology.models import ADDED_RANGES, load_model
from cosmotension.cosmology.parameters import BACKGROUND
from cosmotension.cosmology.registry import load_dataset
from cosmotension.runs.run import Run
from cosmotension.runs.standard_names import in_common_terms
from cosmotension.runs.vocabulary import refuse_other_fixed_values
from cosmotension.studies.builtin_runs import stored_run

SAME_OBSERVATIONS = {
    r"planck_(2015|2018$|act)": r"plik|camspec|hillipop|^planck(?!.*lens)",
    r"planck_act": r"^act(?!.*lens)|mflike",
    r"lensing": r"^lensing$|(planck|act|spt).*lens",
    r"desi_|sdss_|boss_": r"desi|sdss|boss|^dr1[246]",
    r"pantheon|union3|dovekie": r"pantheon|union[23]|dovekie|desy5|jla",
    r"shoes|h0dn": r"riess|sh[0o]es|h0dn",
    r"bbn": r"bbn",
    r"des_y1": r"^des($|_y)",
}
"""Patterns for built-in datasets' names, and for other codes' likelihoods of the same observations."""


class BuiltInData:
    """The built-in sides of one comparison.

    Args:
        groups: The datasets of each side.
        chains: The comparison's other runs.
        model: The model that the user named, or None for the chains' own.
        seed: The seed of the sampler.
    """

    def __init__(
        self, groups: Sequence[Sequence[str]], chains: Sequence[Run], model: str | None, seed: int
    ) -> None:
        names = [name for group in groups for name in group]
        for chain in chains:  # before any download
            _refuse_same_observations(chain, names)
        self._datasets = {name: load_dataset(name) for name in names}
        self._reads = {name for dataset in self._datasets.values() for name in dataset.reads}
        wanted = [name for name in QUANTITIES if name in self._reads or name in LCDM_VALUES]
        self.chains = [in_common_terms([chain], wanted)[0] for chain in chains]
        """The chains under the standard names."""
        self.model = model or next(map(_model_of, self.chains), "lcdm")
        self._seed = seed
        for chain in self.chains:
            self._refuse_contradiction(chain)

    def run(self, names: Sequence[str], *, for_joint: bool) -> Run:
        """The stored run of some of the datasets.

        With a joint run, the chain's prior must be matched. Without one it is better to sample a
        measured H0 directly than as a thin, curved sheet in the chain's theta.
        """
        read = self._reads if for_joint else {name for each in names for name in self._datasets[each].reads}
        stated = self.chains[0].prior.distributions if self.chains else {}
        if "theta" in stated and "theta" in read:
            read = read | set(BACKGROUND) if for_joint or read >= set(BACKGROUND) else read - {"theta"}
        model = load_model(self.model)
        given = {name: stated[name] for name in (*model.ranges, "theta") if name in stated and name in read}
        alongside = list(self._datasets) if for_joint else []
        prior = Prior(given) if given else None
        run = stored_run(names, self.model, prior, alongside=alongside, seed=self._seed)
        is_bare_measurement = not for_joint and not given and len(run.prior.distributions) == 1
        return run.with_prior(stated=None) if is_bare_measurement else run

    def on_chain(self, name: str) -> Dataset:
        """A dataset that takes the first chain's columns, of which it is shown only those that it reads."""
        dataset, chain = self._datasets[name], self.chains[0]
        shown = [each for each in (*dataset.reads, *dataset.prior.names) if each in chain]
        shown = [each for each in shown if each != "theta" or "H0" not in shown]

        def log_likelihood(p: Columns) -> Floats:
            return dataset.log_likelihood({each: p[each] for each in shown})

        def check(p: Columns, weights: Floats) -> None:
            if dataset.check:
                dataset.check({each: p[each] for each in shown}, weights)

        return Dataset(
            log_likelihood,
            prior=dataset.prior,
            check=check,
            overlaps=dataset.overlaps,
            name=name,
            key=name,
            theory=dataset.theory,
        )

    def _refuse_contradiction(self, chain: Run) -> None:
        label, own_model = chain.info.label or "the run", _model_of(chain)
        load_model(self.model)  # which refuses a misspelt name
        if own_model != self.model:
            raise InputError(f"{label} is in the model {own_model}, not {self.model}. Leave the model out.")
        refuse_other_fixed_values(chain, self._reads)


def _refuse_same_observations(chain: Run, names: Sequence[str]) -> None:
    """Another code's chain records only its likelihoods' names."""
    likelihoods = [each.name for each in chain.problem.data] if chain.info.program else []
    for ours, theirs in SAME_OBSERVATIONS.items():
        for name, likelihood in product(names, likelihoods):
            if re.search(ours, name) and re.search(theirs, likelihood, re.IGNORECASE):
                raise InputError(
                    f"{chain.info.label or 'the run'} has the likelihood {likelihood}, which shares data "
                    f"with {name}. The statistics need independent data: compare a run without it."
                )


def _model_of(chain: Run) -> str:
    """The model that a run records, or else the one that has just its extension parameters."""
    if chain.problem.model:
        return chain.problem.model.name
    extensions = [name for name in (*LCDM_VALUES, "nrun") if name in chain]
    varied = {name for name in extensions if np.nanmax(chain[name]) > np.nanmin(chain[name])}
    for model, added in ADDED_RANGES.items():
        if varied == set(added):
            return model
    raise InputError(
        f"{chain.info.label or 'the run'} varies {', '.join(sorted(varied))}, and no built-in model varies "
        "just those. In Python, sample the built-in data under its prior, and compare the runs."
    )
