"""The compiled methods behind `log_marginal`, and the geometry that they share."""
