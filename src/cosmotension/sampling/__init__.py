"""From a likelihood and a prior to a run."""
