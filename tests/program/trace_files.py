"""Files as src/tracer/trace_file.h describes them, for what no tracer would write."""

import struct

HEADER = struct.Struct("8s4Iq2Q16sIi512s512s4Q1024s")
DEVICE = struct.Struct("2I16s14Q")
KERNEL = struct.Struct("2Q2I")
MS = 1_000_000


def contents(names=(b"gemm", b"<script>", b""), pid=1, fault=0, detail=b"", finished=0, busy=8):
    """Each kernel ran twice, for 2 ms in all, within 10 ms on one device."""
    text = b"".join(names)
    counts = (1, len(names), len(text), finished)
    identity = (pid, 0, 0, b"app", fault, 0, detail, b"libcupti.so")
    header = HEADER.pack(b"warptop1", *counts, *identity, 1, 0, 0, 0, b"")
    times = (10 * MS, busy * MS, 6 * MS, 2 * MS, 4 * MS, 0)
    device = DEVICE.pack(0, 0, b"", 1, 0, *times, 2 * len(names), 100, 50, 25, 0, 0)
    kernels = b""
    offset = 0
    for name in names:
        kernels += KERNEL.pack(2, 2 * MS, offset, len(name))
        offset += len(name)
    return header + device + kernels + text
