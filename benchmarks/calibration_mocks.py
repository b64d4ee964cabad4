"""The reweighted mocks' log S, against full runs on the same mocks. Half of them are tilted toward tension.

Give a file's name as an argument to make the benchmark resumable.
"""

from functools import partial

import numpy as np

import cosmotension as ct
from benchmarks.common import Journal, print_table
from cosmotension.tension.calibration.mocks import Mocks

MOCKS = 50
LIVE_POINTS = 100  # where the importance method gives way to nested sampling
CASES = [("w0wa", "desi_dr2", "union3"), ("mnu", "planck_2018", "desi_dr2")]


def mock_log_l(data, basis, mock, p):
    log_l = data.log_likelihood(p)
    if (finite := log_l > -np.inf).any():
        offset = mock if basis is None else basis @ mock
        log_l[finite] += data.residuals(p.rows(finite)) @ offset - offset @ offset / 2
    return log_l


def full_log_s(mocks, runs, i):
    whole = mocks.whole
    data = [
        ct.Dataset(partial(mock_log_l, each, basis, mock), prior=each.prior, reads=each.reads)
        for each, basis, mock in zip(
            whole.datasets, whole.bases, np.split(mocks.data[i], whole.ends[:-1]), strict=True
        )
    ]
    means = [
        ct.sample(
            own, run.prior.stated, method="importance", nlive=LIVE_POINTS, start=[run, runs[-1]], seed=i
        )
        .stats()
        .mean_log_l
        for own, run in zip([*data, data], runs, strict=True)
    ]
    return means[2].value - means[0].value - means[1].value, float(
        np.linalg.norm([each.error for each in means])
    )


def row(journal, model, *names):
    data = [ct.load_dataset(name) for name in names]
    runs = [
        ct.sample(own, ct.load_model(model).prior_for(own), method="importance", nlive=LIVE_POINTS)
        for own in (data[:1], data[1:], data)
    ]
    mocks = Mocks([(runs[:2], runs[2])], np.random.default_rng(0))
    reweighted = mocks.log_s()[0].log_s[:MOCKS]
    full, errors = np.array(
        [journal(f"{model} {i}", partial(full_log_s, mocks, runs, i)) for i in range(MOCKS)]
    ).T
    misses = reweighted - full
    rms = [float(np.sqrt(np.mean(each**2))) for each in (misses, misses[::2], errors)]
    return (
        " against ".join(names),
        model,
        f"{full.min():.1f} to {full.max():.1f}",
        *(f"{x:.2f}" for x in (*rms, misses.mean())),
    )


def main():
    journal = Journal()
    header = [
        "Data",
        "Model",
        "log S",
        "rms difference",
        "Of the plain half",
        "The full runs' own error",
        "Mean",
    ]
    print_table(header, [row(journal, *case) for case in CASES])


if __name__ == "__main__":
    main()
