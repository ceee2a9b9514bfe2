"""Work on images as NumPy arrays of height, width and channels."""
