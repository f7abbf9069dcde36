"""The games that `evolve new` writes."""
