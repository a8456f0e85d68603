"""How many rows of a rare class a search finds."""
