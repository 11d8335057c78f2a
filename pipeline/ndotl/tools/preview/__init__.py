"""A local web page for exploring a scene. The page holds the state, and a PreviewSession renders its requests."""
