"""Prints the folder with NVIDIA's nvml.h, from the nvidia-nvml-dev package."""

import os
from importlib.metadata import files

header = next(file for file in files("nvidia-nvml-dev") or [] if file.name == "nvml.h")
print(os.path.dirname(header.locate()))
