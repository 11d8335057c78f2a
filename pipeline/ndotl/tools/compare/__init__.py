"""Contact sheets and image differences."""
