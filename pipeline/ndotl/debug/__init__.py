"""The pixel probe, watches and frame diagnosis. They record the rendering code's events, and duplicate none of it."""
