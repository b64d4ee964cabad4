"""log S and d with no joint run, from fits to the separate posteriors."""
