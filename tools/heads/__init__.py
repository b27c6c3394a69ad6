"""Random 3D heads and pictures of them."""
