"""What is played. Each kind of arena can score networks, replay an episode and check itself."""
