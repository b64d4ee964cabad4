"""What the approximate shape marginals cost: the map of Laplace's error, and each method's shear bias."""

from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from benchmarks.common import print_table
from cosmotension.lensing import BetaPopulation, GaussianPopulation, apply_shear, log_marginal

MAP = Path(__file__).parent.parent / "docs" / "figures" / "laplace_error.png"
SHEAR, GALAXIES, BATCHES = 0.1, 200_000, 20
POPULATIONS = {
    "Gaussian(0.3)": GaussianPopulation(0.3),
    "Beta(3, 4)": BetaPopulation(3, 4),
    "Beta(1.55, 1.55)": BetaPopulation(1.55, 1.55),
}


def mock(population, noise, convention, count):
    """Each galaxy and its noise come in four rotations, which cancels most of the shape noise."""
    rng, turns = np.random.default_rng(0), 1j ** np.arange(4)
    z = population.sample(count // 4, rng)[:, None] * turns
    scatter = (rng.normal(size=(count // 4, 2)) @ [1, 1j])[:, None] * turns
    return (apply_shear(z, SHEAR, convention=convention) + noise * scatter).ravel()


def draw_map():
    sigmas, noises = np.geomspace(0.01, 1, 21), np.geomspace(0.005, 1, 24)
    figure = Figure(figsize=(8, 3.3), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for axis, convention in zip(axes, ("epsilon", "chi"), strict=True):
        errors = np.empty((len(sigmas), len(noises)))
        for i, j in np.ndindex(errors.shape):
            population = GaussianPopulation(sigmas[i])
            arguments = mock(population, noises[j], convention, 1000), SHEAR, noises[j], population
            laplace, exact = (
                log_marginal(*arguments, convention=convention, method=m) for m in ("laplace", "exact")
            )
            errors[i, j] = np.sqrt(np.nanmean((laplace - exact) ** 2))
        mesh = axis.pcolormesh(noises, sigmas, errors, norm=LogNorm(1e-6, 1), cmap="magma_r")
        axis.set(xscale="log", yscale="log", xlabel="noise", title=convention)
    axes[0].set_ylabel("population width σ")
    figure.colorbar(mesh, ax=axes, label="rms error in log P", extend="min")
    MAP.parent.mkdir(exist_ok=True)
    figure.savefig(MAP, dpi=90)


def bias(log_p, shears):
    """The bias, in per cent, of the shear of highest likelihood, with its jackknife error."""
    batches = log_p.reshape(len(shears), BATCHES, -1).sum(axis=2)
    fine = np.linspace(shears[0], shears[-1], 100_001)
    peaks = [
        fine[np.polynomial.Polynomial.fit(shears, curve, len(shears) - 1)(fine).argmax()]
        for curve in batches.sum(axis=1) - batches.T
    ]
    if min(peaks) == fine[0] or max(peaks) == fine[-1]:
        return f"beyond {100 * (np.mean(peaks) / SHEAR - 1):+.0f}"
    percent = 100 * (np.array(peaks) / SHEAR - 1)
    return f"{percent.mean():+.2f} ± {percent.std() * np.sqrt(BATCHES - 1):.2f}"


def row(name, convention, noise):
    population, shears = POPULATIONS[name], SHEAR * np.linspace(0.5, 1.5, 5)
    arguments = mock(population, noise, convention, GALAXIES), shears[:, None], noise, population

    def log_p(method):
        return log_marginal(*arguments, convention=convention, method=method, workers=1)

    exact, laplace = log_p("exact"), log_p("laplace")
    biases = [bias(exact, shears), bias(np.where(np.isnan(laplace), exact, laplace), shears)]
    biases.append(bias(log_p("var_add"), shears) if isinstance(population, GaussianPopulation) else "")
    return [name, f"`{convention}`", noise, *biases, f"{np.isnan(laplace[2]).mean():.1%}"]


def main():
    draw_map()
    print(
        f"Bias, in per cent, of the maximum-likelihood shear from {GALAXIES:,} mock galaxies with "
        f"g = {SHEAR}. Where `laplace` has no answer, `exact` stands in."
    )
    header = ["Population", "Convention", "Noise", "`exact`", "`laplace`", "`var_add`", "`laplace` is NaN"]
    print_table(header, [row(p, c, s) for p in POPULATIONS for c in ("epsilon", "chi") for s in (0.1, 0.3)])


if __name__ == "__main__":
    main()
