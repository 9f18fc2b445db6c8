"""Calls on other machines. Temporal decides who runs a call; all that the call consists of travels through a store."""
