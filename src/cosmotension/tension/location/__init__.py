"""Where a tension lies, and what other estimators make of it."""
