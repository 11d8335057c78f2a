"""Attenuation stages scale a light's intensity with distance."""
