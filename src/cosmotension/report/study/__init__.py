"""A study in each form of output. Only these modules need `studies`, which is slow to import."""
