"""From a study file to a grid of runs, kept in a store, and from those to comparisons."""
