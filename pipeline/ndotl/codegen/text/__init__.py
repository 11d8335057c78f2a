"""Prints a graph as GLSL or HLSL."""
