"""The shapes that PAWS stores, reads and replies with."""
