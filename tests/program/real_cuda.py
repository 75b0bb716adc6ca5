"""NVIDIA's own libraries and headers, which scripts/deps.sh puts under build/."""

import pytest
from harness import ROOT

EDITIONS = ["11.8", "12.0", "12.9", "13.5"]


def _find(pattern):
    found = sorted((ROOT / "build").glob(pattern))
    if not found:
        pytest.skip(f"build/{pattern} is missing; 'make deps' installs it")
    return found


def cupti(edition):
    return _find(f"cupti/{edition}/nvidia/*/lib/libcupti.so.*")[0]


def header_folders(edition):
    """CUDA 12 takes crt/, which has only the compiler's macros, from 11.8."""
    folders = _find(f"cupti/{edition}/nvidia/*/include")
    if edition.startswith("12"):
        folders += _find("cupti/11.8/nvidia/cuda_nvcc/include")
    return folders


def libcuda():
    return _find("libcuda/usr/lib/*/nvidia/current/libcuda.so.1")[0]


def ptxas():
    return _find("cupti/11.8/nvidia/cuda_nvcc/bin/ptxas")[0]
