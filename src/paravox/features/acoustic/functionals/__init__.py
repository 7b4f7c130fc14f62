"""Statistics that sum a contour up. Here a lane is a contour."""
