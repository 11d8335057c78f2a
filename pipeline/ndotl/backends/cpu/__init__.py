"""The compiled backend: the rasterizer and the traced stages as SIMD kernels, run on every core without the GIL."""
