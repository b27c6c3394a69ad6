"""Videos, image folders, bags and tables."""
