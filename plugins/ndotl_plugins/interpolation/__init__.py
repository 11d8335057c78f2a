"""Interpolation stages compute a fragment's attributes from its triangle's vertices."""
