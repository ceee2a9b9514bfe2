"""What the convolution kernels of every library share."""
