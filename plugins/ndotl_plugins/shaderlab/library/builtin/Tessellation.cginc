// Empty: a shader that uses tessellation is refused at its pragma, rather than for a missing file.
