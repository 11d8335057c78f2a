"""Surface stages say what a point is made of."""
