"""The readers' limits and thresholds."""

# Limits on input, which docs/formats.md lists.
MAX_LINE_CHARACTERS = 4_000_000
MAX_COMPANION_CHARACTERS = 20_000_000
MAX_JSON_BYTES = 500_000_000
MAX_FOLDER_FILES = 20_000
FOLDER_DEPTH = 2
"""How many levels below a folder are searched for a run."""

# Text tables.
BLOCK_CHARACTERS = 1 << 18
"""A block stays in the processor's cache between its passes."""
NARROW_COLUMNS = 24
"""A table with no more columns than this is read whole."""
ROWS_THAT_SHOW_THE_ENDING = 200
"""A last line with no newline is whole if it ends as one of this many rows above it does."""
