"""Nested and weighted runs, and their evidence statistics."""
