"""The fault trial: `make chaos`."""
