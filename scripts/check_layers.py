"""Checks that each folder under src/ includes only those that it may."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"

# Every folder may use base/. Views may use neither probes nor the sampler: all that they know
# comes from a snapshot. The model may not use os/, as it does no I/O.
MAY_USE = {
    "base": "",
    "os": "",
    "model": "",
    "tracer": "",
    "probe": "os model tracer",
    "codec": "os model",
    "store": "os model codec",
    "sampler": "os model probe",
    "source": "os model probe codec store sampler",
    "watch": "os model codec store source",
    "notify": "os model codec source watch",
    "run": "os model probe codec store source watch",
    "view": "os model codec source watch",
    "compat": "os model codec source watch view",
    "doctor": "os model probe",
    "serve": "os model codec store source watch view",
    "api": "os model codec source watch view",
    "cli": "os model codec store source watch notify run view compat doctor serve",
}
SYSTEM_HEADERS = {"unistd.h", "fcntl.h", "dirent.h"}


def faults_in(path: Path) -> list[str]:
    layer = path.relative_to(SOURCE).parts[0]
    if layer not in MAY_USE:
        return [f"{path}: {layer}/ is not a known layer"]
    allowed = {"base", layer, *MAY_USE[layer].split()}
    faults = []
    for quote, header in re.findall(r'^#include (["<])(.+)[">]', path.read_text(), re.MULTILINE):
        if quote == '"' and "/" in header and header.split("/")[0] not in allowed:
            faults.append(f"{path}: {layer}/ may not include {header}")
        elif layer in ("base", "model") and header in SYSTEM_HEADERS:
            faults.append(f"{path}: {layer}/ does no I/O, yet includes {header}")
    return faults


def main() -> int:
    faults = [fault for path in sorted(SOURCE.rglob("*.[ch]")) for fault in faults_in(path)]
    print("\n".join(faults) or "The layers are in order.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
