"""Finding a face and tracking its pose."""
