"""Shadow stages filter a light's shadow map, or trace rays to the light."""
