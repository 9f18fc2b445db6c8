"""Pictures, with resvg and Pillow."""
