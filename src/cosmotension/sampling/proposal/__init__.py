"""A density q that is fitted to weighted points, and can be both drawn from and evaluated."""
