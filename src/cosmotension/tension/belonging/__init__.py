"""Whether runs belong together: by what they record, and by their posteriors."""
