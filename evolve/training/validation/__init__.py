"""Choosing the champion, and measuring it without bias."""
