"""Sampling problems with known log Z, ⟨log L⟩ and d.

A problem is a product of independent blocks, whose three numbers add. Each block knows its own, in
closed form or by one-dimensional quadrature. Likelihoods take the array module, so JAX can trace them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import cosmotension as ct

UNIT = ct.Uniform(0, 1)


@dataclass(frozen=True)
class Block:
    priors: list
    log_l: Callable
    truth: tuple[float, float, float]
    where: Callable | None = None


class Problem:
    def __init__(self, *blocks: Block):
        self.blocks = blocks
        self.truth = np.sum([block.truth for block in blocks], axis=0)
        priors = [prior for block in blocks for prior in block.priors]
        self.dimensions = len(priors)
        ends = np.cumsum([len(block.priors) for block in blocks])
        self._parts = [slice(end - len(block.priors), end) for block, end in zip(blocks, ends, strict=True)]
        where = self._where if any(block.where for block in blocks) else None
        self.prior = ct.Prior({f"x{i}": prior for i, prior in enumerate(priors)}, where=where)

    def log_l(self, x, xp=np):
        return sum(
            block.log_l(x[..., part], xp) for block, part in zip(self.blocks, self._parts, strict=True)
        )

    def _where(self, p):
        allowed = True
        for block, part in zip(self.blocks, self._parts, strict=True):
            if block.where:
                allowed = allowed & block.where(p[f"x{part.start}"], p[f"x{part.start + 1}"])
        return allowed


def _normal_truth(sds, share=1.0):
    """For log L = −χ²/2 in the unit cube. `share`: of the Gaussian, over that of the prior, inside a cut."""
    return float(np.log(np.sqrt(2 * np.pi) * np.array(sds)).sum() + np.log(share)), -len(sds) / 2, len(sds)


def quadrature(log_l, mass):
    weights = mass * np.exp(log_l)
    mean = weights @ log_l / weights.sum()
    return np.log(weights.sum()), mean, 2 * weights @ (log_l - mean) ** 2 / weights.sum()


def _rotation(d):
    return np.linalg.qr(np.random.default_rng(d).standard_normal((d, d)))[0]


def gaussian(d, nats=2.5):
    """Correlated, with condition number 1000 and D = `nats` for each dimension."""
    sds = math.exp(-nats) / math.sqrt(2 * math.pi * math.e) * 1000 ** np.linspace(-0.25, 0.25, d)
    sds = sds if d > 1 else sds * 1000**0.25
    whiten = _rotation(d) / sds
    return Block([UNIT] * d, lambda x, xp: -0.5 * (((x - 0.5) @ whiten) ** 2).sum(-1), _normal_truth(sds))


def bananas(pairs, rotated=False):
    """Gaussians sheared along parabolas, which keeps their volume. Each bends by 3 widths at 1 sigma."""
    long, thin = 0.05, 0.004
    rotation = _rotation(2 * pairs) if rotated else np.eye(2 * pairs)

    def log_l(x, xp):
        y = (x - 0.5) @ rotation
        a = y[..., 1::2] / long
        return -0.5 * (a**2 + (y[..., ::2] / thin - 3 * (a**2 - 1)) ** 2).sum(-1)

    return Block([UNIT] * 2 * pairs, log_l, _normal_truth([long, thin] * pairs))


def walls(d):
    """Half-Gaussians that peak at the edge of the prior."""
    return Block([UNIT] * d, lambda x, xp: -0.5 * ((x / 0.1) ** 2).sum(-1), _normal_truth([0.1] * d, 0.5**d))


def corner(side=0.2):
    """Only x + y < `side` is allowed, and that line halves the Gaussian."""
    sd, allowed = side / 14, side**2 / 2
    truth = _normal_truth([sd, sd], 0.5 / allowed)
    return Block(
        [UNIT] * 2,
        lambda x, xp: -0.5 * (((x - side / 2) / sd) ** 2).sum(-1),
        truth,
        lambda x, y: x + y < side,
    )


def unconstrained(d):
    return Block([UNIT] * d, lambda x, xp: 0.0 * x[..., 0], (0.0, 0.0, 0.0))


def weak(d):
    """Unit normal priors that data of mean 1 and width 2 barely move."""
    x = np.linspace(-10, 10, 4001)
    one = quadrature(-((x - 1) ** 2) / 8, np.exp(-(x**2) / 2) * (x[1] - x[0]) / math.sqrt(2 * math.pi))
    return Block([ct.Normal(0, 1)] * d, lambda x, xp: -((x - 1) ** 2).sum(-1) / 8, tuple(d * np.array(one)))


def _radial(d, profile):
    """A function of the radius, under unit normal priors."""
    log_r = np.linspace(-12, 3, 200_001)
    r = np.exp(log_r)
    mass = r**d * np.exp(-(r**2) / 2) * (log_r[1] - log_r[0]) / (2 ** (d / 2 - 1) * math.gamma(d / 2))
    truth = quadrature(profile(r), mass)
    return Block([ct.Normal(0, 1)] * d, lambda x, xp: profile(xp.sqrt((x**2).sum(-1))), truth)


def student(d, dof=2):
    return _radial(d, lambda r: -(dof + d) / 2 * np.log1p((r / 0.02) ** 2 / dof))


def shell(d):
    return _radial(d, lambda r: -0.5 * ((r - 1) / 0.03) ** 2)


def funnel(d):
    """The first parameter sets the width of the others, which is e times wider for each sigma."""

    def log_l(x, xp):
        v = (x[..., 0] - 0.5) / 0.05
        return -0.5 * (v**2 + ((x[..., 1:] - 0.5) ** 2).sum(-1) / (0.001 * xp.exp(v)) ** 2) - (d - 1) * v

    log_z, mean, _ = _normal_truth([0.05] + [0.001] * (d - 1))
    return Block([UNIT] * d, log_l, (log_z, mean, d + 2 * (d - 1) ** 2))


def modes(d):
    """Four far-apart Gaussians of different widths, holding 50%, 30%, 15% and 5%."""
    shares, sds = np.array([0.5, 0.3, 0.15, 0.05]), np.array([0.02, 0.015, 0.025, 0.02])
    centres = 0.5 + 0.25 * np.array([np.resize(signs, d) for signs in ([1, 1], [1, -1], [-1, 1], [-1, -1])])
    peaks = np.log(shares) - d * np.log(math.sqrt(2 * math.pi) * sds)

    def log_l(x, xp):
        return (peaks - 0.5 * ((x[..., None, :] - centres) ** 2).sum(-1) / sds**2).max(-1)

    mean = shares @ peaks
    return Block([UNIT] * d, log_l, (0.0, mean - d / 2, d + 2 * shares @ (peaks - mean) ** 2))


def cake(d):
    """Nested cubic plateaus, with zero likelihood outside the largest."""
    sides, levels = np.array([0.6, 0.4, 0.2, 0.1]), np.array([0.0, 2.0, 4.0, 6.0])

    def log_l(x, xp):
        return xp.append(-np.inf, levels)[(2 * abs(x - 0.5).max(-1)[..., None] < sides).sum(-1)]

    return Block([UNIT] * d, log_l, quadrature(levels, -np.diff(sides**d, append=0)))


def _curved(weak_block):
    return Problem(bananas(4), walls(4), corner(), gaussian(6), weak_block(6))


PROBLEMS = {
    "Gaussian 1": lambda: Problem(gaussian(1)),
    "Banana 2": lambda: Problem(bananas(1)),
    "Cut, unconstrained 4": lambda: Problem(corner(), unconstrained(2)),
    "Plateaus 3": lambda: Problem(cake(3)),
    "Shell 3": lambda: Problem(shell(3)),
    "Funnel 4": lambda: Problem(funnel(4)),
    "Heavy tails 5": lambda: Problem(student(5)),
    "Gaussian 6": lambda: Problem(gaussian(6)),
    "Four modes 6": lambda: Problem(modes(6)),
    "Rotated bananas, walls 6": lambda: Problem(bananas(2, rotated=True), walls(2)),
    "Gaussian 26": lambda: Problem(gaussian(26)),
    "Curved 26": partial(_curved, unconstrained),
    "Mixed 41": lambda: Problem(gaussian(12), bananas(1), walls(3), weak(14), unconstrained(10)),
    "Mixed 60": lambda: Problem(gaussian(10), weak(30), unconstrained(20)),
}
