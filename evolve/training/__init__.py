"""The population manager, and all that starts, validates, saves and stops it."""
