"""The embedding model, Qdrant and downloads."""
