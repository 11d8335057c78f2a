"""Turns a scene into work for a backend, and caches what the next frame can reuse."""
