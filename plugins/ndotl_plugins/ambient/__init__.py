"""Ambient stages evaluate the scene's environment lighting at a surface."""
