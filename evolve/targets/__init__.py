"""What a TARGET names, and whether it is trusted."""
