"""Parses Cg and HLSL, and evaluates it on real or symbolic arrays. Nothing here is specific to Unity."""
