"""Reading defocus from the edges of pits, and taking it out of their radii.

`correcting` is what a worker needs for each frame, `learning` makes a curve, and `advice` is for the daemon. Each is
imported by itself, since they need OpenCV, scipy and neither.
"""
