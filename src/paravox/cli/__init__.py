"""The command line: arguments, progress bars and messages around the Python API."""
