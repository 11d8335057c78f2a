"""Test support: golden images, and the laws that `ndotl check` tests stages against. `strategies` is for Hypothesis."""

from ndotl.testing.catalog import LAWS
from ndotl.testing.checker import Outcome, assert_laws, check_laws
from ndotl.testing.golden import assert_matches
from ndotl.testing.property_check import Law

__all__ = ["LAWS", "Law", "Outcome", "assert_laws", "assert_matches", "check_laws"]
