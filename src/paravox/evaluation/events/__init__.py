"""`--task events`: from annotated recordings to a detector, and its scores on unseen speakers."""
