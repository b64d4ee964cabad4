"""The built-in datasets. Each file is one, has its name, and describes it in an `ENTRY`."""
