"""The models that a stack combines with the field."""
