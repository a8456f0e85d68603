"""How the constants of the field and its graph are chosen."""
