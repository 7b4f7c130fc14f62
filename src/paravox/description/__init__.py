"""Which measures of the voice go with the label, without any classifier."""
