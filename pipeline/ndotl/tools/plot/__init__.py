"""Curves of lighting, attenuation and cone stages, from the stages' own methods."""
