"""Presets, and the pretrained champions that they made."""
