"""Other programs' files and our own, to and from runs."""
