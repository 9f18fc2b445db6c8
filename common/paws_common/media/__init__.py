"""What a media file is, whether it is whole, and what it looks like."""
