"""Cone stages attenuate a spot light with the angle from its axis."""
