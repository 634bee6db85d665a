"""The dated values that a function computes: reading them, pairing them across the sides, and replacing them."""
