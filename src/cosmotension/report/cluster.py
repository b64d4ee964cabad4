"""A cluster fit as tables, sentences and JSON."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cosmotension.core.estimate import Posterior
from cosmotension.report.console import print_table, say
from cosmotension.report.json_output import attributes, comparison_document
from cosmotension.report.located import NO_TENSION, Located
from cosmotension.report.tables import Table
from cosmotension.report.words import COMPARISON_STATISTICS

if TYPE_CHECKING:
    from cosmotension.clusters.fit import ClusterFit

_PROFILES = {"nfw": "NFW", "einasto": "Einasto", "hernquist": "Hernquist"}
_FREE = {
    "offset_east": "centre, arcmin east",
    "offset_north": "centre, arcmin north",
    "shape_sigma": "population σ",
    "shape_alpha": "population α",
    "shape_beta": "population β",
}


def cluster_document(fit: "ClusterFit") -> dict[str, Any]:
    sources = fit.sources
    results = "log10_mass", "concentration", "mass_definition", "log_z", "log_bayes_factor", "parameters"
    return attributes(fit, *results) | {
        "handedness": fit.handedness._asdict(),
        "checks": [
            {"split": check.split}
            | comparison_document(
                Located.of(check) if check.in_tension else Located(check, reason=NO_TENSION)
            )
            | {"parts": [run.parameters for run in check.runs]}
            for check in fit.checks
        ],
        "cross_shear": fit.cross_shear,
        "member_excess": fit.member_excess,
        "shear_profile": fit.shear_profile,
        "galaxies": len(sources),
        "radii": sources.radii,
        "setup": dict(setup(fit)),
        "alternative": fit.alternative and cluster_document(fit.alternative),
        "warnings": fit.warnings,
    }


def print_cluster(fit: "ClusterFit") -> None:
    print_table(None, setup(fit), title=fit.sources.catalogue.source)
    for each in fits(fit):
        for table in (halo_table(each), checks_table(each)):
            if table.rows:
                print_table(table.header, table.rows, title=table.title)
        for sentence in (
            mass_sentence(each),
            *(check.sentence for check in each.checks),
            *null_sentences(each),
        ):
            say(sentence[0].upper() + sentence[1:])
        if each.alternative:
            say()


def cluster_warnings(fit: "ClusterFit") -> Iterator[str]:
    yield from fit.warnings
    for check in fit.checks:
        yield from (f"split by {check.split}: {warning}" for warning in check.warnings)


def fits(fit: "ClusterFit") -> list["ClusterFit"]:
    """The fit, and that with the other handedness where the data cannot tell."""
    return [fit, fit.alternative] if fit.alternative else [fit]


def setup(fit: "ClusterFit") -> list[tuple[str, str]]:
    sources, cluster, catalogue = fit.sources, fit.sources.cluster, fit.sources.catalogue
    low, high = sources.radii
    name, basis, log_odds = fit.handedness
    why = {
        "stated": "as stated",
        "evidence": "by the evidence",
        "undecided": "or perhaps not: the data cannot tell",
    }
    world = cluster.cosmology
    return [
        ("Cluster", f"RA {cluster.ra:.8g}, Dec {cluster.dec:.8g}, z = {cluster.redshift:g}"),
        (
            "Galaxies",
            f"{len(sources):,} from {low:.3g}′ to {high:.3g}′ "
            f"({low * cluster.mpc_per_arcmin:.2g} to {high * cluster.mpc_per_arcmin:.2g} Mpc), "
            f"mean D_ls/D_s {sources.rule.moment(1).mean():.3f}",
        ),
        ("Columns", ", ".join(r if r == c else f"{r} = {c}" for r, c in catalogue.origins.items())),
        ("Shapes", f"{catalogue.convention}, with the {sources.method} marginal"),
        ("Population", sources.description),
        ("Handedness", f"x points {name}, {why[basis]} (log odds {log_odds:.1f})"),
        *([("North", f"y points north {sources.north}")] if sources.north else []),
        ("Cosmology", f"{world.name or type(world).__name__}, H0 = {world.H0.value:g}, Ω_m = {world.Om0:g}"),
    ]


def halo_table(fit: "ClusterFit") -> Table:
    cluster = fit.sources.cluster
    names = {"log10_mass": f"log10 M{fit.mass_definition} / M☉", "concentration": "concentration"} | _FREE
    rows: list[list[object]] = [[names[name], each, _interval(each)] for name, each in fit.parameters.items()]
    rows += [["log Z", fit.log_z, "evidence"], ["log B", fit.log_bayes_factor, "evidence against no lens"]]
    which = f", if x points {fit.handedness.name}" if fit.handedness.basis == "undecided" else ""
    return Table(f"{_PROFILES[cluster.profile]} halo{which}", None, rows)


def _interval(posterior: Posterior) -> str:
    """Rounded as the mean is."""
    decimals = max(1 - math.floor(math.log10(posterior.sd or 1)), 0)
    low, high = posterior.interval
    return f"{low:.{decimals}f} to {high:.{decimals}f} (68%)"


def checks_table(fit: "ClusterFit") -> Table:
    shown = {key: COMPARISON_STATISTICS[key] for key in ("log_r", "log_s", "d", "sigma")}
    rows = [
        [
            check.split,
            " vs ".join(f"{run.parameters['log10_mass']}" for run in check.runs),
            *(getattr(check, key) for key in shown),
            check.verdict,
        ]
        for check in fit.checks
    ]
    return Table("Checks", ["Split", "log10 M of each part", *shown.values(), "Verdict"], rows)


def mass_sentence(fit: "ClusterFit") -> str:
    mean, low, high = (10 ** (x - 14) for x in (fit.log10_mass.mean, *fit.log10_mass.interval))
    if not fit.is_detected:
        limit = fit.upper_limit / 1e14
        return f"No lens is clearly detected: M{fit.mass_definition} < {limit:.3g} × 10¹⁴ M☉ (95%)."
    return f"M{fit.mass_definition} = {mean:.3g} × 10¹⁴ M☉, from {low:.3g} to {high:.3g} (68%)."


def null_sentences(fit: "ClusterFit") -> Iterator[str]:
    test = fit.cross_shear
    yield (
        f"The cross shear {'is consistent with' if test.p > 0.05 else 'differs from'} zero: p = {test.p:.2g} "
        f"(amplitude {test.amplitude:.1f}σ, χ² = {test.chi2:.1f} over {test.bins} bins)."
    )
    if fit.member_excess:
        yield f"The excess of sources in the core, which members would raise, is {fit.member_excess}."
