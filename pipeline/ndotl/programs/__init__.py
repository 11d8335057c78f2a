"""What happens to a fragment, from its triangle to its pixel. Written once: both engines run this code."""
