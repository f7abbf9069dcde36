"""Importing a user's Python files safely, and finding everything that they are made of."""
