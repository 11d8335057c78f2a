"""Stages that choose the views of the shadow maps."""
