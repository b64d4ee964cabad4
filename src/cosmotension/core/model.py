"""A model: its parameters and their standard ranges, what it fixes, and what it derives and cuts."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import Distribution
from cosmotension.core.errors import InputError
from cosmotension.core.prior import ModelRecord, Prior


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A model, as `load_model` gives it. Call it on a prior to add its cuts and derived parameters.

    Attributes:
        name: what runs record it as.
        ranges: each parameter's standard distribution.
        adds: the parameters that set it apart from the simplest model of its family.
        fixed: the value of each parameter that other models of its family vary.
        stand_ins: other parameters that a prior may sample, each with the one that it replaces.
        needed_with: the parameters without which a stand-in does not determine the one that it replaces.
        physics: checks a prior, and gives the cut and derived parameters that its parameters allow.
    """

    name: str
    ranges: Mapping[str, Distribution]
    adds: tuple[str, ...]
    fixed: Mapping[str, float]
    stand_ins: Mapping[str, str]
    needed_with: Mapping[str, Collection[str]]
    physics: Callable[[Prior], Prior]

    @property
    def prior(self) -> Prior:
        """The standard prior on all of the model's parameters."""
        return self(Prior(self.ranges))

    def __call__(self, prior: Prior) -> Prior:
        """The prior with this model's cuts and derived parameters, and a record of the model.

        A parameter that the model adds, and the prior omits, has its standard range.
        """
        return self._completed(prior, self.adds)

    def prior_for(self, datasets: Iterable[Dataset], given: Prior | None = None) -> Prior:
        """The model applied to `given`, with standard ranges for what the datasets read and it omits.

        Nothing else is added, so data that cannot tell two models apart get the same parameters in both.
        """
        prior = given or Prior({})
        wanted: set[str] = set()
        for dataset in datasets:
            # A model's parameter that one dataset brings is shared, since the others read it too.
            brought = {
                name: distribution
                for name, distribution in dataset.prior.distributions.items()
                if self.meaning(name) in {*self.ranges, *self.fixed} - self._settled(prior)
            }
            prior = prior.extended(Prior(brought))
            wanted.update(map(self.meaning, dataset.reads))
        for name in prior.names:
            wanted.update(self.needed_with.get(name, ()))
        return self._completed(prior, wanted)

    def has(self, name: str) -> bool:
        """Whether the model varies or fixes this parameter."""
        return self.meaning(name) in {*self.ranges, *self.fixed}

    def meaning(self, name: str) -> str:
        """The parameter that a stand-in replaces, or else the name itself."""
        return self.stand_ins.get(name, name)

    def _settled(self, prior: Prior) -> set[str]:
        return {self.meaning(name) for name in (*prior.names, *prior.derived)}

    def _completed(self, prior: Prior, wanted: Collection[str]) -> Prior:
        for name in (*prior.names, *prior.derived):
            if (meaning := self.meaning(name)) in self.fixed:
                raise InputError(
                    f"the model {self.name} fixes {name!r} at {self.fixed[meaning]:g}. "
                    "Remove its prior, or choose a model that varies it."
                )
        missing = set(wanted) - self._settled(prior)
        prior = prior.extended(Prior({name: self.ranges[name] for name in self.ranges if name in missing}))
        stand_ins = [name for name, meaning in self.stand_ins.items() if meaning in self.ranges]
        record = ModelRecord(self.name, (*self.ranges, *stand_ins), self.fixed)
        return replace(prior.extended(self.physics(prior)), model=record)

    def __repr__(self) -> str:
        return f"Model({self.name}: {', '.join(self.ranges)})"
