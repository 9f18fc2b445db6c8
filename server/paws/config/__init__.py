"""The home folder and the configuration file."""
