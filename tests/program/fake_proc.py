"""A /proc made of plain files, for what cannot be staged with real processes."""

HOST_NAMESPACE = "pid:[4026531836]"
BOOT_TIME = 1_700_000_000


class FakeProc:
    def __init__(self, machine, container=False):
        self.root = machine.folder / "proc"
        machine.env["WARPTOP_PROC_ROOT"] = str(self.root)
        self.write("stat", f"cpu  0 0 0 0 0 0 0 0\ncpu0 0\ncpu1 0\nbtime {BOOT_TIME}\n")
        self.write("uptime", "5000.00 1.00\n")
        self.write("meminfo", "MemTotal: 1048576 kB\nMemAvailable: 786432 kB\n")
        self.link("self/ns/pid", "pid:[4026532999]" if container else HOST_NAMESPACE)

    def _place(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, contents):
        draft = self._place(".draft")
        draft.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        draft.replace(self._place(name))

    def link(self, name, target):
        self._place(name).unlink(missing_ok=True)
        self._place(name).symlink_to(target)

    def module(self, version, is_open=True):
        flavour = "Open Kernel Module for x86_64" if is_open else "x86_64 Kernel Module"
        self.write("driver/nvidia/version", f"NVRM version: NVIDIA UNIX {flavour}  {version}  x\n")

    def add(self, pid, command="python train.py", ppid=1, env=None, **more):
        """`more` may have name, uid, tgid, start, cpu, cgroup and cwd."""
        name = more.get("name", command.split()[0].rpartition("/")[2][:15])
        cpu, start = more.get("cpu", 0), more.get("start", 100_000)
        self.write(
            f"{pid}/stat",
            f"{pid} ({name}) S {ppid} 0 0 0 -1 0 0 0 0 0 {cpu} 0 0 0 20 0 1 0 {start} 0 256 0\n",
        )
        uid = more.get("uid", 0)
        self.write(
            f"{pid}/status", f"Name:\tx\nTgid:\t{more.get('tgid', pid)}\nUid:\t{uid}\t{uid}\n"
        )
        self.write(f"{pid}/cmdline", command.replace(" ", "\0") + "\0")
        self.write(
            f"{pid}/environ", "".join(f"{key}={value}\0" for key, value in (env or {}).items())
        )
        self.write(f"{pid}/cgroup", more.get("cgroup", "0::/user.slice") + "\n")
        self.link(f"{pid}/cwd", more.get("cwd", "/home"))
        return pid
