"""Features and predictions as tables and timelines."""
