"""From models to runs to comparisons."""
