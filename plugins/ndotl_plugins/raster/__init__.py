"""Raster stages choose the primitives to rasterize and the fragments to keep."""
