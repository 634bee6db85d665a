"""Why two histories differ, and how much a pass is worth."""
