"""Networks + a game + seeds -> scores."""
