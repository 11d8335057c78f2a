"""Fog stages blend surfaces towards the fog colour with depth."""
