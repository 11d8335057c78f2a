"""Lights stages select the lights that a pass draws."""
