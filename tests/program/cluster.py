"""Several simulated hosts on one machine, each with a scene of its own."""

import json
import shlex

from harness import h100


class Cluster:
    """Puts an ssh on PATH that runs the remote command here, as the host's script has it."""

    def __init__(self, machine):
        self.machine = machine
        self.folder = machine.folder / "hosts"
        self.folder.mkdir()
        self.log = self.folder / "ssh.log"
        self._write(
            self.folder / "ssh",
            f"""while [ "$1" != -- ]; do shift; done
echo "$2" >> {self.log}
[ -f "{self.folder}/$2.sh" ] && exec "{self.folder}/$2.sh" "$3"
echo "ssh: Could not resolve hostname $2: Name or service not known" >&2""",
        )
        machine.env["PATH"] = f"{self.folder}:{machine.env['PATH']}"

    @staticmethod
    def _write(path, text):
        draft = path.with_name("draft")
        draft.write_text(f"#!/bin/sh\n{text}\n")
        draft.chmod(0o755)
        draft.replace(path)

    def script(self, name, text):
        self._write(self.folder / f"{name}.sh", text)

    def scene(self, name):
        return self.folder / f"{name}.json"

    def show(self, name, *gpus, before="", **settings):
        """`before` is shell text that runs at login."""
        gpus = [{"uuid": f"GPU-{name}-{i}"} | gpu for i, gpu in enumerate(gpus or [h100()])]
        draft = self.folder / "scene.draft"
        draft.write_text(json.dumps({"gpus": gpus, **settings}))
        draft.replace(self.scene(name))
        self.serve(name, self.machine.env | {"WARPTOP_SIM_SCENE": self.scene(name)}, before)

    def serve(self, name, env, before=""):
        """Makes the host run warptop with this environment."""
        env = env | {"PATH": f"{self.machine.build}:{self.machine.env['PATH']}"}
        words = shlex.join(f"{key}={value}" for key, value in env.items())
        self.script(name, f'{before}\nexec env {words} sh -c "exec $1"')

    def logins(self):
        return self.log.read_text().split() if self.log.exists() else []
