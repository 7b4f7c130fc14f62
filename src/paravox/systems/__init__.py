"""Named systems: choosing their settings, fitting and fusing them, and the saved model."""
