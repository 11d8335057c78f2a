"""Applications built on the renderer: the command line, batches, the preview, comparisons and export."""
