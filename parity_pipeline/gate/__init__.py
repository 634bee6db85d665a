"""The window, the comparison, the checks and waivers."""
