"""How well a run's model fits its data."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Fit:
    """A run's best fit.

    Attributes:
        chi2: χ² of the data at the best fit, which Gaussian priors pull on but do not add to. From a
            minimiser's file it is −2 log L, with whatever constants that has.
        dof: The number of data points, less the parameters that they fit; or None if that is not known.
        p: The chance of so large a χ², or None if there are no degrees of freedom to test it.
    """

    chi2: float
    dof: float | None = None
    p: float | None = None

    def __repr__(self) -> str:
        dof = "" if self.dof is None else f" for {self.dof:g} degrees of freedom"
        return f"χ² = {self.chi2:.1f}{dof}" + ("" if self.p is None else f", p = {self.p:.2g}")
