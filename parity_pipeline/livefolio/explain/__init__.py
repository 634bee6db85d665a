"""Why two strategies differ, and how much a pass is worth."""
