"""Stages that find what blocks a ray of ambient light."""
