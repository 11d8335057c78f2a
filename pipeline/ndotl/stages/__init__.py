"""The interfaces between the framework and its plugins."""
