"""Tone-mapping stages map HDR colours into the displayable range."""
