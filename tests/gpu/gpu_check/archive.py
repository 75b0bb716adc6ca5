"""The one file that a check leaves. Only what is listed here goes in, and it names nobody."""

from __future__ import annotations

import io
import json
import tarfile
import time
from pathlib import Path

from .observation import Object, Observation
from .scene import scene_of

PROCESS_KEYS = ["gpu", "pid", "type", "resolved", "gpu_memory_bytes", "sm_percent", "sm_source"]
PROCESS_KEYS += ["memory_bus_percent", "cpu_percent", "rank"]
FINDING_KEYS = ["kind", "severity", "gpu", "pid"]


def without_uuid(device: Object) -> Object:
    kept = {key: value for key, value in device.items() if "uuid" not in key}
    return {**kept, "mig": list(map(without_uuid, kept["mig"]))} if "mig" in kept else kept


def figures(snapshot: Object) -> Object:
    return {
        "time": snapshot["time"],
        "gpus": list(map(without_uuid, snapshot["gpus"])),
        "processes": [{key: row[key] for key in PROCESS_KEYS} for row in snapshot["processes"]],
        "findings": [{key: row[key] for key in FINDING_KEYS} for row in snapshot["findings"]],
    }


class Archive:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}

    def add_json(self, name: str, contents: object) -> None:
        self.files[name] = json.dumps(contents, indent=1) + "\n"

    def add_lines(self, name: str, lines: list[str]) -> None:
        self.files[name] = "".join(f"{line}\n" for line in lines)

    def add_observation(self, stage: str, seen: Observation) -> None:
        uuids = list(dict.fromkeys(row["uuid"] for row in seen.polls))
        polls = [{"gpu": uuids.index(row["uuid"]), **without_uuid(row)} for row in seen.polls]
        reference = {"gpus": polls, "processes": list(map(without_uuid, seen.listed))}
        self.add_json(f"{stage}/nvidia-smi.json", {**reference, "pmon": seen.pmon})
        self.add_json(f"{stage}/warptop.json", list(map(figures, seen.snapshots)))

    def add_replies(self, stage: str, probed: Object) -> None:
        self.add_json(f"{stage}/replies.json", probed)
        self.add_json(f"{stage}/scene.json", scene_of(probed))

    def write(self, folder: Path) -> Path:
        stem = time.strftime("warptop-gpu-check-%Y%m%d-%H%M%S", time.gmtime())
        path = folder / f"{stem}.tar.gz"
        with tarfile.open(path, "x:gz") as archive:
            for name, text in self.files.items():
                member = tarfile.TarInfo(f"{stem}/{name}")
                member.size, member.mtime = len(text.encode()), int(time.time())
                archive.addfile(member, io.BytesIO(text.encode()))
        return path
