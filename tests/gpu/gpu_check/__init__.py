"""Checks warptop against nvidia-smi and against loads of known shape, on a real GPU."""
