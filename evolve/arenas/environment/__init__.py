"""Gymnasium environments, played in worker processes."""
