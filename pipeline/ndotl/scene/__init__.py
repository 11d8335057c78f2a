"""Builds the arrays and stages that the render graph consumes from a document."""
