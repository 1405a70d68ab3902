"""The programs that Vitto is compared with. Each runs in its peer's own environment, and prints one line of JSON."""
