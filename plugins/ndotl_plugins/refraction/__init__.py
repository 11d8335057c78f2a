"""Refraction stages find the light that glass transmits and reflects."""
