"""Meshes, materials, textures and environment maps, as arrays."""
