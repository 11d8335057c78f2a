"""The rasterization core: functions that work alike on NumPy arrays and on the compiler's values."""
