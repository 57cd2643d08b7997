"""What the figures draw: projections, contours, and the frames of the animations."""
