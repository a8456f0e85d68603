"""Waits on a large pool of embeddings, and on one of repeated rows."""
