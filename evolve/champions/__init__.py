"""Using a champion: loading, scoring, exporting and importing it."""
