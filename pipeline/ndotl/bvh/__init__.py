"""The bounding volume hierarchy behind ray queries. Both backends call its compiled kernels."""
