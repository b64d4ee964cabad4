"""The one prior that all of a study's runs share in a model, and the part of it that each run samples."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset, joint_prior
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.model import Model
from cosmotension.core.parameters import Columns, UnknownParameter
from cosmotension.core.prior import Prior, apply_cut
from cosmotension.core.prior_record import PriorRecord
from cosmotension.core.probes import allowed_probes
from cosmotension.cosmology.parameters import BACKGROUND


class SharedPrior:
    """The given prior, completed with whatever the data read and it omits.

    Such a parameter takes the prior of a dataset that brings it, or else its standard range in the model.
    One that the model fixes is derived, so that a user's likelihood can ask for `w` in ΛCDM too.

    Attributes:
        datasets: All of the data, by reference.
        whole: The prior for all of them together, without their nuisance parameters.
    """

    def __init__(self, given: Prior, model: Model | None, datasets: Mapping[str, Dataset]) -> None:
        self._given, self._model, self.datasets = given, model, datasets
        self._reads = {reference: self._reads_of(dataset) for reference, dataset in datasets.items()}
        self.whole = self._completed({name for names in self._reads.values() for name in names})
        self._cuts = PriorRecord.of(self.whole).cuts or ()

    def only_for_others(self, references: Collection[str]) -> set[str]:
        """The parameters, other than the model's, that some of the data use but these do not."""
        others = self._used(self.datasets) - self._used(references)
        return {name for name in others if not (self._model and self._model.has(name))}

    def for_data(self, references: Collection[str], spare: Collection[str] = ()) -> Prior:
        """The prior without the model's parameters, or the `spare` ones, that these data do not need.

        Those integrate out exactly, so two models that the data cannot tell apart get the same run.
        """
        model, unused = self._model, set(spare) - self._used(references)
        kept = {name: each for name, each in self.whole.distributions.items() if name not in unused}
        prior = replace(self.whole, distributions=kept)
        if model is None:
            return prior
        if not (self._given.where or self._given.derived):
            needed = {model.meaning(name) for name in self._given.names} - set(model.adds)
            needed.update(map(model.meaning, self._used(references)))
            needed.update(other for name in prior.names for other in model.needed_with.get(name, ()))
            ties = [{model.meaning(name) for name in cut.reads} for cut in self._cuts] + [set(model.adds)]
            while tied := [names for names in ties if names & needed and not names <= needed]:
                needed.update(*tied)
            kept = {name: each for name, each in prior.distributions.items() if model.meaning(name) in needed}
            prior = model.prior_for((), Prior(kept))
        own = [reference for reference in references if not self.datasets[reference].key]
        return self._with_implied(prior, [name for reference in own for name in self._reads[reference]])

    def _used(self, references: Iterable[str]) -> set[str]:
        return {
            name for each in references for name in (*self._reads[each], *self.datasets[each].prior.names)
        }

    def _completed(self, reads: Collection[str]) -> Prior:
        """The prior for the datasets, if they read these parameters besides their own."""
        model, datasets, wanted = self._model, self.datasets.values(), set(reads)
        if model:
            if any(model.meaning(name) in model.adds for name in wanted):
                wanted.update(model.adds)  # they come together, as a cut may tie them
            wanted.update(name for each in datasets for name in each.prior.names if model.has(name))
            given = {model.meaning(name) for name in self._given.names}
            wanted = {name for name in wanted if model.meaning(name) not in given}
        lenders = [_lending(each, wanted) for each in datasets]
        prior = joint_prior(lenders, self._given)  # which refuses two different priors on one parameter
        return model.prior_for(lenders, prior) if model else prior

    def _reads_of(self, dataset: Dataset) -> set[str]:
        """What a dataset reads besides its own parameters. A user's is offered more as it asks for them."""
        if dataset.key:
            from_theta = "theta" in dataset.reads and "theta" in self._given.names
            return _declared(dataset).union(BACKGROUND if from_theta else ())
        model, asked = self._model, set[str]()
        offered = {name for each in self.datasets.values() for name in _declared(each)}
        offered.update(model.adds if model else ())
        while True:
            prior = self._with_implied(self._completed(offered | asked), asked)
            try:
                return (asked | _looked_up(dataset, prior)) - set(dataset.prior.names)
            except UnknownParameter as error:
                if error.name in asked:  # nothing has it, which the study's checks will say
                    return _declared(dataset)
                asked.add(error.name)
                offered.update(model.ranges if model else ())  # from which it may be derived

    def _with_implied(self, prior: Prior, names: Iterable[str]) -> Prior:
        """The prior with those of `names` that the model fixes, or samples under another spelling."""
        model, derived = self._model, dict(prior.derived)
        if model is None:
            return prior
        for name in sorted(names):
            if (meaning := model.meaning(name)) in model.fixed:
                derived[name] = partial(_constant, model.fixed[meaning])
            elif meaning in model.adds:
                spellings = [other for other in prior.names if model.meaning(other) == meaning]
                derived[name] = itemgetter(*spellings)
        return replace(prior, derived=derived)


def in_model(given: Prior, model: Model | None, models: Sequence[Model]) -> Prior:
    """The given prior without the parameters that only a study's other models have."""
    if model is None:
        return given
    elsewhere = {name for other in models for name in other.adds} - set(model.adds)
    kept = {name: each for name, each in given.distributions.items() if model.meaning(name) not in elsewhere}
    return replace(given, distributions=kept)


def _declared(dataset: Dataset) -> set[str]:
    return set(dataset.reads) - set(dataset.prior.names)


def _looked_up(dataset: Dataset, shared: Prior) -> set[str]:
    """The sampled parameters that a dataset's likelihood, cut and derived parameters read."""
    likelihood = Likelihood(dataset, shared)
    prior, found = likelihood.prior, likelihood.problem().data[0].reads
    if found is None:
        return set(prior.names)
    points = prior.columns(allowed_probes(prior)[1])
    for cut in dataset.prior.cuts:
        apply_cut(cut, points)
    for name in dataset.prior.derived:
        points.shared_column(name)
    return points.read.intersection(prior.names).union(found)


def _lending(dataset: Dataset, wanted: Collection[str]) -> Dataset:
    """A stand-in that reads all that is wanted, and brings only its priors on those parameters."""
    lent = {name: each for name, each in dataset.prior.distributions.items() if name in wanted}
    return Dataset(dataset.function, prior=Prior(lent), name=dataset.name, reads=wanted)


def _constant(value: float, p: Columns) -> Floats:
    return np.array(value)
