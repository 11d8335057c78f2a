"""Blend stages combine a fragment's colour (the source) with the render target's (the destination)."""
