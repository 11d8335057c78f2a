"""Parses ShaderLab, the language around the programs."""
