"""What the command, the Python API and Dagster ask for, each from settings to a result."""
