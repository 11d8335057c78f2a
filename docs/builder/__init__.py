"""The generators that `docs/build.py` runs."""
