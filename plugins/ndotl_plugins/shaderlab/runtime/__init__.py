"""Runs a parsed shader as passes, programs and effects."""
