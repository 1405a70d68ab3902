"""Records and files as others write them, read into Vitto's own types."""
