"""What a problem is made of: priors, datasets and models, and the record that a run keeps of them."""
