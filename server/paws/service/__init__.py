"""What PAWS can do, with one module for each verb. Fronts call this package, and nothing below it."""

from paws.config.home import Home

__all__ = ["Home"]
