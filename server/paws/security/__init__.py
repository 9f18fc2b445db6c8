"""Entitlements, secrets and sandboxes."""
