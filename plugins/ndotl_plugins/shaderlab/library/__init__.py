"""Our own implementation of the include files that Unity provides."""
