"""The GPU kit in a folder outside the checkout, on a simulated GPU that follows its loads."""

import json
import shutil
import subprocess
import sys
import tarfile

import gpu_model
from harness import h100, output_of, unshare

DEVICE_FILES = (
    'mount -t tmpfs none /dev && (cd /dev && touch null nvidia0 nvidiactl nvidia-uvm) && exec "$@"'
)
UUID = "GPU-0a1b2c3d-0000-4000-8000-00000000abcd"
HOPPER = h100(
    uuid=UUID, serial="1650000000777", gpm={}, ecc_corrected=0, remapped_rows=[0, 0, 0, 0],
    recovery_action=0, power_limit_default_watts=700, memory_clock=2619, memory_clock_max=2619,
)  # fmt: skip


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Kit:
    def __init__(self, machine, source=None):
        self.machine, self.folder = machine, machine.folder / "a kit"
        if source:
            shutil.copytree(source, self.folder)
        else:
            install = ["cmake", "--install", machine.build, "--component", "gpu-kit"]
            output_of(*install, "--prefix", self.folder)
        real = (self.folder / "gpu_load").rename(machine.folder / "gpu_load")
        script(self.folder / "gpu_load", f'exec {sys.executable} {gpu_model.__file__} {real} "$@"')

        # nvidia-smi is played by `warptop smi`, on the truthful scene.
        self.tools = machine.folder / "bin"
        truth = f"WARPTOP_SIM_SCENE={machine.folder}/truth.json"
        script(self.tools / "nvidia-smi", f'{truth} exec {machine.program} smi "$@"')
        (self.tools / "python3").symlink_to(sys._base_executable)
        self.out = machine.folder / "out"
        self.show()

    def show(self, idle=HOPPER, both=None, lie=None, **settings):
        """`both` changes what everyone sees, and `lie` what all but nvidia-smi see."""
        state = {"idle": idle, "both": both or {}, "lie": lie or {}, "settings": settings}
        (self.machine.folder / "state.json").write_text(json.dumps(state | {"loads": {}}))
        with gpu_model.changing(self.machine.folder):
            pass

    def start(self, *arguments, prefix=()):
        """Its PATH has nothing but Python and nvidia-smi."""
        check = ["env", f"PATH={self.tools}", self.folder / "check", "-o", self.out, *arguments]
        command = [*prefix, *unshare("-m"), "sh", "-c", DEVICE_FILES, "sh", *check]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return self.machine.start(command, self.machine.env, cwd="/", **options)

    def check(self, *stages, code=0, more=(), **options):
        """Returns each result's outcome and reason, by "stage: check"."""
        only = ["--only", *stages] if stages else []
        process = self.start("--seconds", "2", *only, *more, **options)
        self.output = process.communicate(timeout=300)[0]
        assert code in (process.returncode, None), self.output
        results = json.loads(self.archive()["results.json"])["results"]
        return {f"{r['stage']}: {r['check']}": (r["outcome"], r["reason"]) for r in results}

    def archive(self):
        [path] = self.out.iterdir()
        with tarfile.open(path) as archive:
            assert {(member.uid, member.uname) for member in archive} == {(0, "")}
            return {
                member.name.partition("/")[2]: archive.extractfile(member).read().decode()
                for member in archive
            }
