"""Why two sides differ: each cause is a claim that was tested."""
