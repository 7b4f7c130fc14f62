"""A trained model: what it holds, its file, and its answers to new audio."""
