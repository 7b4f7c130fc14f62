"""Named systems: choosing their settings, fitting them and fusing them."""
