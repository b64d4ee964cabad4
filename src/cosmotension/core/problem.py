"""The record of what a run is a run of: its model, theory, data and prior."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field

from cosmotension.core.prior import ModelRecord
from cosmotension.core.prior_record import PriorRecord


@dataclass(frozen=True)
class InMemory:
    """Code that a run can reach in the process that made it. Pickles and files leave it behind."""

    dataset: object = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return InMemory, ()


@dataclass(frozen=True)
class DataRecord:
    """One dataset of a run. A reader of another sampler's files may know only its name.

    Attributes:
        name: Its name in messages.
        key: For a built-in dataset, the name that identifies it in every program.
        theory: The theory that made its predictions.
        settings: The options that another program gave it, as text. They tell apart data of one name.
        overlaps: Names for the observations behind it.
        reads: The sampled parameters that it depends on, or None if they are not known.
        probes: Its log L at the problem's `probe_rows`, or nothing if that is not known.
        code: The dataset itself, for a run that was made in this process.
    """

    name: str
    _: KW_ONLY
    key: str = ""
    theory: str = ""
    settings: str = ""
    overlaps: tuple[str, ...] = ()
    reads: tuple[str, ...] | None = None
    probes: tuple[float, ...] = ()
    code: InMemory = field(default=InMemory(), compare=False, repr=False)

    def overlap(self, other: "DataRecord") -> str | None:
        """What the two datasets are known to have in common, in words; or None."""
        if self.key and self.key == other.key:
            return f"{self.key} is given twice"
        shared = [observation for observation in self.overlaps if observation in other.overlaps]
        return f"{self.name} and {other.name} both hold {shared[0]}" if shared else None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What a run is known to be a run of. Our sampler fills it all in; a reader, what the files state.

    Attributes:
        prior: The record of the prior.
        model: The cosmological model, or None.
        data: The datasets, each with its theory. Empty if they are not known.
        fixed: The values of parameters that another sampler's files state to be fixed.
        probe_rows: The probe points at which each dataset's `probes` were taken.
    """

    prior: PriorRecord = field(default_factory=PriorRecord)
    model: ModelRecord | None = None
    data: tuple[DataRecord, ...] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)
    probe_rows: tuple[int, ...] = ()

    @property
    def unread(self) -> tuple[str, ...]:
        """The sampled parameters that neither a dataset nor a cut reads, as far as that is known."""
        if not self.data or any(each.reads is None for each in self.data):
            return ()
        read = {name for each in self.data for name in each.reads or ()}
        read |= {name for cut in self.prior.cuts or () for name in cut.reads}
        return tuple(name for name in self.prior.sampled or () if name not in read)

    @property
    def used(self) -> set[str]:
        """The sampled parameters, less the `unread` ones."""
        return set(self.prior.sampled or ()) - set(self.unread)

    @property
    def key(self) -> str:
        """A digest of the data's names and theories and of the prior, under which a run can be stored.

        Models that give the data the same prior have the same run, and so the same key. A user's code is
        known only by name: check a stored run's log L before reusing it.
        """
        description = {
            "data": [(each.key or each.name, each.theory) for each in self.data],
            "prior": self.prior.stated.describe() if self.prior.stated else None,
            "cuts": [asdict(cut) for cut in self.prior.cuts or ()],
        }
        return hashlib.sha256(json.dumps(description).encode()).hexdigest()[:12]


def known_parameters(problems: Iterable[Problem]) -> set[str]:
    """Those that some problem uses, or that its model has. A prior on any other would be ignored."""
    return {
        name for each in problems for name in (*each.used, *(each.model.parameters if each.model else ()))
    }
