# Lower bound on d² in a denominator, so that a light on a surface stays finite. Equal to URP's HALF_MIN.
MIN_DISTANCE_SQUARED = 2.0**-14
