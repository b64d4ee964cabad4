"""The forms that several built-in datasets share."""
