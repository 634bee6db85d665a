"""Looking for prices on which two sides differ: generated markets, the search, and shrinking."""
