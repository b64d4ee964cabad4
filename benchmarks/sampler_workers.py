"""Wall time of one run of a costly likelihood, with one worker and with two."""

import time
from concurrent.futures import ProcessPoolExecutor

import cosmotension as ct
from benchmarks.common import print_table

PRIOR = ct.Prior({"x": ct.Uniform(0, 1), "y": ct.Uniform(0, 1)})


def cheap(point):
    return -0.5 * (((point - 0.5) / 0.1) ** 2).sum()


def costly(point):
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    return cheap(point)


def timed(likelihood, workers):
    start = time.perf_counter()
    with ProcessPoolExecutor(workers) as pool:
        run = ct.sample(
            likelihood, PRIOR, nlive=100, refine=False, vectorized=False, executor=pool, progress=False
        )
    return time.perf_counter() - start, run


def main():
    timed(cheap, 1)
    results = {workers: timed(costly, workers) for workers in (1, 2)}
    print("A likelihood that computes for 10 ms a point, in a process pool; 100 live points, unrefined.")
    rows = [
        [workers, run.info.settings["calls"], f"{run.stats().log_z.value:.6f}", wall, results[1][0] / wall]
        for workers, (wall, run) in results.items()
    ]
    print_table(["Workers", "Calls", "log Z", "Wall s", "Speed-up"], rows)


if __name__ == "__main__":
    main()
