"""The reference backend, in NumPy alone."""
