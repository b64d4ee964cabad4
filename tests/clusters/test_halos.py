from functools import partial

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM, Planck18
from colossus.cosmology import cosmology
from colossus.halo import profile_einasto, profile_hernquist, profile_nfw
from scipy.integrate import quad

from cosmotension import InputError
from cosmotension.clusters.halos import ARCMIN, Cluster

C2_OVER_4PI_G = 299792.458**2 / (4 * np.pi * 4.30091727e-6)  # M☉ / kpc


def colossus_shear(profile, definition, radii, z_lens, z_source, mass, c):
    world = cosmology.setCosmology(
        "test", flat=True, H0=70, Om0=0.3, Ob0=0.05, sigma8=0.8, ns=0.96, relspecies=False,
        persistence="", interpolation=False,
    )  # fmt: skip
    kind, extra = {
        "nfw": (profile_nfw.NFWProfile, {}),
        "einasto": (profile_einasto.EinastoProfile, {"alpha": 0.18}),
        "hernquist": (profile_hernquist.HernquistProfile, {}),
    }[profile]
    halo = kind(M=0.7 * mass, c=c, z=z_lens, mdef=definition, **extra)
    chi_l, chi_s = (1000 * world.comovingDistance(0.0, z) for z in (z_lens, z_source))
    distance = chi_l / (1 + z_lens)
    critical = C2_OVER_4PI_G / (distance * (1 - chi_l / chi_s))

    def sigma(r):
        return halo.surfaceDensity(r, interpolate=False, accuracy=1e-8)

    r = radii * ARCMIN * distance
    # colossus integrates ΔΣ numerically from a finite radius, so its Σ is integrated here instead.
    t, w = np.polynomial.legendre.leggauss(24)
    t = (t + 1) / 2
    inside = np.array([np.sum(3 * w * t**5 * sigma(each * t**3)) for each in r])
    return (inside - sigma(r)) / (critical - sigma(r))


@pytest.mark.parametrize("definition", ["200c", "500c", "200m", "vir"])
@pytest.mark.parametrize("profile", ["nfw", "einasto", "hernquist"])
def test_reduced_shear_matches_colossus(profile, definition):
    radii = np.array([0.1, 1.0, 4.0, 20.0])
    ours = Cluster(0, 0, 0.35, profile=profile, mass_definition=definition).reduced_shear(
        radii, 1.2, 14.9, 4.5
    )
    theirs = colossus_shear(profile, definition, radii, 0.35, 1.2, 10**14.9, 4.5)
    print(abs(ours / theirs - 1).max())
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_the_nfw_projection_has_its_closed_form_at_the_scale_radius():
    sigma, excess = Cluster(0, 0, 0.3).projected(0.0)
    assert sigma == pytest.approx(2 / 3, rel=1e-9)
    assert excess == pytest.approx(10 / 3 - 4 * np.log(2), rel=1e-9)


@pytest.mark.parametrize("world", [Planck18, LambdaCDM(70, 0.3, 0.4), LambdaCDM(70, 0.4, 0.9)])
def test_efficiency_in_any_cosmology(world):
    def transverse(z1, z2):
        chi, k = quad(world.inv_efunc, z1, z2)[0], np.sqrt(abs(world.Ok0))
        return np.sinh(k * chi) if world.Ok0 > 0 else np.sin(k * chi) if world.Ok0 < 0 else chi

    cluster = Cluster(0, 0, 0.4, cosmology=world)
    for z in (0.401, 0.9, 6.0):
        assert cluster.efficiency(z) == pytest.approx(transverse(0.4, z) / transverse(0, z), rel=1e-6)
    assert not cluster.efficiency([0, 0.2, 0.4]).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dec": 95}, "position"),
        ({"ra": np.nan}, "position"),
        ({"redshift": 0}, "redshift"),
        ({"profile": "nwf"}, "nfw"),
        ({"mass_definition": "200"}, "200c"),
        ({"cosmology": "Planck18"}, "Astropy"),
    ],
)
def test_bad_clusters_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Cluster(**{"ra": 0, "dec": 0, "redshift": 0.3} | options)


@pytest.mark.parametrize("profile", ["nfw", "einasto", "hernquist"])
@pytest.mark.parametrize("definition", ["200c", "vir", "2500c"])
def test_other_mass_definitions_match_colossus(profile, definition):
    cosmology.setCosmology("ours", flat=True, H0=70, Om0=0.3, Ob0=0.05, sigma8=0.8, ns=1, relspecies=False)
    cluster = Cluster(0, 0, 0.4, profile=profile, mass_definition=definition)
    for log10_mass, c in ((13.5, 12.0), (15.2, 1.5)):
        halo = {"M": 0.7 * 10**log10_mass, "c": c, "z": 0.4, "mdef": definition}
        theirs = {
            "nfw": profile_nfw.NFWProfile,
            "einasto": partial(profile_einasto.EinastoProfile, alpha=0.18),
            "hernquist": profile_hernquist.HernquistProfile,
        }[profile](**halo)
        for other in ("200c", "500c", "200m"):
            radius, mass = theirs.RMDelta(0.4, other)
            ours = cluster.converted(other, log10_mass, c)
            assert 10**ours == pytest.approx(mass / 0.7, rel=2e-4)
            assert Cluster(0, 0, 0.4, mass_definition=other).radius(ours) == pytest.approx(
                radius / 700, rel=2e-4
            )
