"""What it costs to certify a whole pool, and whether the promises hold."""
