"""What `compare` takes besides runs: paths, published numbers and built-in data."""
