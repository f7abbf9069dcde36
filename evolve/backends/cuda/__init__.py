"""Compiled games on an NVIDIA GPU. Only `presence` can be imported without numba-cuda."""
