"""Each asset's value as tables that people can read, and back."""
