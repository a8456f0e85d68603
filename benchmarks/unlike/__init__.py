"""Networks whose links join unlike nodes."""
