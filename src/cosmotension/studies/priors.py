"""The one prior that all of a study's runs share in a model, and the part of it that each run samples."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from cosmotension.core.dataset import Dataset, joint_prior
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.model import Model
from cosmotension.core.parameters import UnknownParameter
from cosmotension.core.prior import Prior
from cosmotension.core.prior_record import PriorRecord


class SharedPrior:
    """The given prior, completed with whatever the data read and it omits.

    Such a parameter takes the prior of a dataset that brings it, or else its standard range in the model.
    """

    def __init__(self, given: Prior, model: Model | None, datasets: Mapping[str, Dataset]) -> None:
        self._given, self._model, self.datasets = given, model, datasets
        self._readers = {
            reference: dataset if dataset.key else self._with_reads_found(dataset, datasets.values())
            for reference, dataset in datasets.items()
        }
        self.whole = self._completed(self._readers.values())
        self._cuts = PriorRecord.of(self.whole).cuts or ()

    def for_data(self, references: Iterable[str]) -> Prior:
        """The prior without the model's parameters that neither these data nor a cut on theirs reads.

        Those integrate out exactly, so two models that the data cannot tell apart get the same run.
        """
        model, whole = self._model, self.whole
        if model is None or self._given.where or self._given.derived:
            return whole
        datasets = [self._readers[reference] for reference in references]
        needed = {model.meaning(name) for name in self._given.names} - set(model.adds)
        needed |= {model.meaning(name) for each in datasets for name in (*each.reads, *each.prior.names)}
        ties = [{model.meaning(name) for name in cut.reads} for cut in self._cuts] + [set(model.adds)]
        needed |= {other for name in whole.names for other in model.needed_with.get(name, ())}
        while tied := [names for names in ties if names & needed and not names <= needed]:
            needed.update(*tied)
        kept = {name: each for name, each in whole.distributions.items() if model.meaning(name) in needed}
        return model.prior_for((), Prior(kept))

    def _completed(self, datasets: Collection[Dataset], more: Collection[str] = ()) -> Prior:
        """The prior for datasets that read what they declare, and `more`."""
        wanted = {name for each in datasets for name in each.reads if name not in each.prior.names}
        wanted.update(more)
        model, prior = self._model, self._given
        if model:
            if any(model.meaning(name) in model.adds for name in wanted):
                wanted.update(model.adds)  # they come together, as a cut may tie them
            wanted.update(name for each in datasets for name in each.prior.names if model.has(name))
            given = {model.meaning(name) for name in prior.names}
            wanted = {name for name in wanted if model.meaning(name) not in given}
        lenders = [_lending(each, wanted) for each in datasets]
        prior = joint_prior(lenders, prior)  # which refuses two different priors on one parameter
        return model.prior_for(lenders, prior) if model else prior

    def _with_reads_found(self, dataset: Dataset, datasets: Collection[Dataset]) -> Dataset:
        """A user's dataset is offered more parameters only if it asks for one that it lacks."""
        model = self._model
        on_offer = [*(model.ranges if model else ()), *(name for x in datasets for name in x.prior.names)]
        for more in model.adds if model else (), on_offer:
            prior = self._completed(datasets, more)
            with suppress(UnknownParameter):  # the study's checks name a parameter that nothing offers
                reads = Likelihood(dataset, prior).problem().data[0].reads
                reads = prior.names if reads is None else reads
                return Dataset(dataset.function, prior=dataset.prior, name=dataset.name, reads=reads)
        return dataset


def in_model(given: Prior, model: Model | None, models: Sequence[Model]) -> Prior:
    """The given prior without the parameters that only a study's other models have."""
    if model is None:
        return given
    elsewhere = {name for other in models for name in other.adds} - set(model.adds)
    kept = {name: each for name, each in given.distributions.items() if model.meaning(name) not in elsewhere}
    return replace(given, distributions=kept)


def _lending(dataset: Dataset, wanted: Collection[str]) -> Dataset:
    """A stand-in that reads all that is wanted, and brings only its priors on those parameters."""
    lent = {name: each for name, each in dataset.prior.distributions.items() if name in wanted}
    return Dataset(dataset.function, prior=Prior(lent), name=dataset.name, reads=wanted)
