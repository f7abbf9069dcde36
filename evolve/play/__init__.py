"""A person's matches and saved scores."""
