"""The built-in effects."""
