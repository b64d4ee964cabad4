"""The compiled loop of the growth equation. Importing this module imports Numba."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.compiled import kernel


@kernel(fastmath={"contract", "arcp"})
def integrate(hubble: Floats, density: Floats, a: Floats, log_steps: Floats) -> tuple[Floats, Floats, Floats]:
    """Conformal time, δ / a and (dδ / d ln a) / a at every other scale factor, by Runge and Kutta's rule.

    With u = a² h dδ / d ln a, the growth equation is du / d ln a = 3 density δ / 2ah.
    """
    size, nodes = len(density), len(a) // 2 + 1
    time, growth, velocity = np.zeros((nodes, size)), np.empty((nodes, size)), np.empty((nodes, size))
    # Mészáros's growing mode, a + 2 a_eq / 3.
    delta = a[0] + 2 / 3 * (hubble[0] ** 2 * a[0] ** 4 / density - a[0])
    u = a[0] ** 3 * hubble[0]
    growth[0], velocity[0] = delta / a[0], 1
    for node in range(1, nodes):
        at = 2 * node
        a0, a1, a2 = a[at - 2], a[at - 1], a[at]
        step0, step1, step2 = log_steps[at - 2] / a0, log_steps[at - 1] / a1, log_steps[at] / a2
        for i in range(size):
            t0, t1, t2 = step0 / hubble[at - 2, i], step1 / hubble[at - 1, i], step2 / hubble[at, i]
            pull = 1.5 * density[i]
            d1, u1 = t0 / a0 * u[i], t0 * pull * delta[i]
            d2, u2 = t1 / a1 * (u[i] + u1 / 2), t1 * pull * (delta[i] + d1 / 2)
            d3, u3 = t1 / a1 * (u[i] + u2 / 2), t1 * pull * (delta[i] + d2 / 2)
            d4, u4 = t2 / a2 * (u[i] + u3), t2 * pull * (delta[i] + d3)
            delta[i] += (d1 + 2 * d2 + 2 * d3 + d4) / 6
            u[i] += (u1 + 2 * u2 + 2 * u3 + u4) / 6
            time[node, i] = time[node - 1, i] + (t0 + 4 * t1 + t2) / 6
        for i in range(size):
            growth[node, i] = delta[i] / a2
            velocity[node, i] = u[i] / (a2**3 * hubble[at, i])
    return time, growth, velocity
