"""Accuracy on tables, embeddings and networks with features."""
