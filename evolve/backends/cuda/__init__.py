"""Compiled games on an NVIDIA GPU. Only `engine` and `kernel` import numba-cuda."""
