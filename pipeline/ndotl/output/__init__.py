"""Frame encoding, channel visualization and safe file output."""
