"""Systems that hear no voice, and that a real one must beat."""
