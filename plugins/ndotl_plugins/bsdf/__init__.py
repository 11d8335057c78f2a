"""The terms of glTF's material, a module for each, which `lighting.pbr` composes.

Like a lighting stage, each `evaluate_*` function returns π times the BSDF or its factor.
"""
