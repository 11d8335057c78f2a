"""Unity's `.mat` files: a shader, with saved values in place of its defaults."""
