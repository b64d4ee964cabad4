"""The built-in datasets. Each file is one, has its name, and describes it in an `ENTRY`."""

import pkgutil

DATASET_NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__))
