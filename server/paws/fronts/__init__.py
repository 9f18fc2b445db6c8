"""The ways in. Each is a thin layer over `paws.service`."""
