"""Measures the size of recordings, and the time and memory that reading them takes."""

import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
DAY = 86400


def measure(command: str) -> tuple[float, float]:
    """Seconds, and the peak resident MiB."""
    began = time.perf_counter()
    timed = ["time", "-f", "%M", "sh", "-c", command]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - began, int(result.stderr.split()[-1]) / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        day, week = Path(folder, "day.gz"), Path(folder, "week.gz")
        for path, samples in [(day, DAY), (week, 7 * DAY)]:
            with path.open("wb") as file:
                subprocess.run(
                    [BUILD / "bench/make_recording", str(samples)], stdout=file, check=True
                )
        seconds, day_mib = measure(f"exec {BUILD}/warptop report {day}")
        jq_seconds, _ = measure(f"zcat {day} | jq -c .")
        _, week_mib = measure(f"exec {BUILD}/warptop report {week}")
        print("| Measure | Figure |\n|---|---|")
        print(f"| Bytes a sample | {day.stat().st_size / DAY:.0f} |")
        ratio = seconds / jq_seconds
        print(f"| `report` on a day | {seconds:.1f} s, {ratio:.2f}x `zcat` and `jq -c .` |")
        print(f"| Its peak memory | {day_mib:.1f} MiB for a day, {week_mib:.1f} MiB for a week |")


if __name__ == "__main__":
    main()
