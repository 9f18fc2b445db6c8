"""The verb `install`: adding PAWS to a host, and bringing the host's servers in."""
