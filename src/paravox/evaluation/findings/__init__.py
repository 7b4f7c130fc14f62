"""What an evaluation finds beyond its scores: each is one function and one part of the report."""
