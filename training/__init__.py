"""Seeded scripts that remake the emulators: `python -m training.NAME`."""
