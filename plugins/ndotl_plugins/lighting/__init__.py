"""Lighting stages compute a surface's colour from its material and the lights."""
