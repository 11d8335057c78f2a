"""Vertex stages transform a mesh from object space to world space."""
