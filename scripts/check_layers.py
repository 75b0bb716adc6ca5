"""Checks that each folder under src/ includes only those that it may."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"

# Views may use neither probes nor the sampler: all that they know comes from a snapshot.
MAY_USE = {
    "base": set(),
    "model": {"base"},
    "probe": {"base", "model"},
    "codec": {"base", "model"},
    "sampler": {"base", "model", "probe"},
    "source": {"base", "model", "probe", "codec", "sampler"},
    "doctor": {"base", "model", "probe"},
    "view": {"base", "model", "codec", "source"},
    "serve": {"base", "model", "codec", "source", "view"},
    "api": {"base", "model", "codec", "source"},
    "cli": {"base", "model", "codec", "source", "doctor", "view", "serve"},
}
IO_HEADERS = {"base/io.h", "base/child.h", "base/clock.h", "unistd.h", "fcntl.h", "dirent.h"}


def faults_in(path: Path) -> list[str]:
    layer = path.relative_to(SOURCE).parts[0]
    if layer not in MAY_USE:
        return [f"{path}: {layer}/ is not a known layer"]
    faults = []
    for quote, header in re.findall(r'^#include (["<])(.+)[">]', path.read_text(), re.MULTILINE):
        if quote == '"' and "/" in header and header.split("/")[0] not in MAY_USE[layer] | {layer}:
            faults.append(f"{path}: {layer}/ may not include {header}")
        elif layer == "model" and header in IO_HEADERS:
            faults.append(f"{path}: the model does no I/O, yet includes {header}")
    return faults


def main() -> int:
    faults = [fault for path in sorted(SOURCE.rglob("*.[ch]")) for fault in faults_in(path)]
    print("\n".join(faults) or "The layers are in order.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
