"""What a durable step costs in PAWS, beside its peers and the floors. `python -m benchmarks.engine`."""
