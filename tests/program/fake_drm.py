"""A /sys with AMD and Intel GPUs: captured cards, or ones built from the kernel's source."""

import ctypes
import os
import shutil
import struct
import tarfile

import pytest
from harness import CAPTURES, GIB, MIB

BRIDGE = "0x060400"
NOT_ROOT = (
    ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
)


def captured(name):
    path = CAPTURES / "drm" / name
    if not path.exists():
        pytest.skip(f"the captured cards are not in {CAPTURES}; set WARPTOP_CAPTURES")
    return path


def unpack(archive, prefix, folder):
    """Writes the archive's files under `prefix` into the folder; returns how many there were."""
    with tarfile.open(captured(archive)) as files:
        wanted = [each for each in files if each.isfile() and each.name.startswith(prefix + "/")]
        for member in wanted:
            put(folder / member.name[len(prefix) + 1 :], files.extractfile(member).read())
    return len(wanted)


def put(path, contents):
    """Replaces a file in one step. None removes it, and a number or a line gets its newline."""
    if contents is None:
        path.unlink(missing_ok=True)
        return
    if not isinstance(contents, bytes):
        contents = (str(contents).rstrip("\n") + "\n").encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_bytes(contents)
    draft.replace(path)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def gpu_metrics(version, size, **fields):
    """Fields are named by type and offset, as Q24. All others are absent, which is all ones."""
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBB", table, 0, size, *version)
    for name, value in fields.items():
        struct.pack_into("<" + name[0], table, int(name[1:]), value)
    return bytes(table)


class Card:
    def __init__(self, number, slot, device):
        self.number, self.slot, self.device = number, slot, device
        self.folder = device / f"drm/card{number}"
        self.render_minor = 128 + number
        self.gpu_ids = []

    def path(self, name):
        """Under the PCI device, but for hwmon/ and card/."""
        kind, _, rest = name.partition("/")
        if kind == "hwmon":
            return min(self.device.glob("hwmon/hwmon*"), default=self.own_hwmon()) / rest
        return self.folder / rest if kind == "card" else self.device / name

    def own_hwmon(self):
        return self.device / f"hwmon/hwmon{self.number}"

    def set(self, files):
        for name, contents in files.items():
            put(self.path(name), contents)
        return self

    def hang(self, name):
        """Opening the file then blocks, as a read of a hung GPU's does."""
        self.path(name).unlink(missing_ok=True)
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(self.path(name))


RADEON = {
    "revision": "0xc0",
    "gpu_busy_percent": 0,
    "mem_busy_percent": 0,
    "mem_info_vram_total": 16 * GIB,
    "mem_info_vram_used": 20 * MIB,
    "mem_info_gtt_total": 8 * GIB,
    "mem_info_gtt_used": 10 * MIB,
    "pp_dpm_sclk": "0: 500Mhz *\n1: 2500Mhz ",
    "power/control": "on",
    "power/runtime_status": "active",
    "hwmon/name": "amdgpu",
    "hwmon/temp1_label": "edge",
    "hwmon/temp1_input": 45000,
    "hwmon/temp1_crit": 100000,
    "hwmon/temp2_label": "junction",
    "hwmon/temp2_input": 52000,
    "hwmon/temp2_crit": 110000,
    "hwmon/power1_average": 30_000_000,
    "hwmon/power1_cap": 289_000_000,
    "hwmon/power1_cap_default": 289_000_000,
    "hwmon/freq1_input": 500_000_000,
}
MI300X = RADEON | {
    "product_name": "AMD Instinct MI300X OAM",
    "mem_info_vram_total": 192 * GIB,
    "current_compute_partition": "SPX",
    "current_memory_partition": "NPS1",
    "pp_dpm_sclk": "0: 500Mhz *\n1: 2100Mhz ",
    "hwmon/temp1_label": None,
    "hwmon/temp1_input": None,
    "hwmon/temp1_crit": None,
    "hwmon/temp3_label": "mem",
    "hwmon/temp3_input": 41000,
    "hwmon/power1_average": None,
    "hwmon/power1_input": 140_000_000,
    "hwmon/power1_cap": 750_000_000,
    "hwmon/power1_cap_default": 750_000_000,
    "ras/umc_err_count": "ue: 0\nce: 0\nde: 0",
    "ras/gfx_err_count": "ue: 0\nce: 0",
    "ras/gpu_vram_bad_pages": b"",
    "gpu_metrics": gpu_metrics((1, 5), 360, Q88=1000 << 16),
}
XE = {
    "power/control": "on",
    "power/runtime_status": "active",
    "tile0/gt0/freq0/act_freq": 1200,
    "tile0/gt0/freq0/rp0_freq": 2850,
    "tile0/gt0/freq0/throttle/status": 0,
    "tile0/gt0/gtidle/idle_residency_ms": 5000,
    "hwmon/name": "xe",
    "hwmon/temp2_label": "pkg",
    "hwmon/temp2_input": 50000,
    "hwmon/energy1_input": 9_000_000,
}


class FakeDrm:
    def __init__(self, machine, with_nvidia=False):
        self.root = machine.folder / "sys"
        self.kfd = self.root / "devices/virtual/kfd/kfd"
        self.cards = []
        self.node_count = 0
        if not with_nvidia:
            machine.env["LD_LIBRARY_PATH"] = ""

    def add_pci_device(self, slot, vendor, switch=None):
        """`switch` is the link's (speed, width) at the upstream port of the card's own switch."""
        parent = self.root / "devices/pci0000:00" / f"port-{slot}"
        for name, value in {"vendor": "0x1022", "class": BRIDGE}.items():
            put(parent / name, value)
        for port in ["upstream", "downstream"] if switch else []:
            parent /= port
            speed, width = switch if port == "upstream" else ("2.5", 1)
            files = {"vendor": vendor, "class": BRIDGE, "current_link_width": width}
            files |= {"current_link_speed": f"{speed} GT/s PCIe"}
            files |= {"max_link_speed": "16.0 GT/s PCIe", "max_link_width": 16}
            for name, value in files.items():
                put(parent / name, value)
        put(parent / slot / "vendor", vendor)
        put(parent / slot / "class", "0x030000")
        link(self.root / "bus/pci/devices" / slot, parent / slot)
        return parent / slot

    def _add_card(self, slot, vendor, switch=None, render_minor=None):
        card = Card(len(self.cards), slot, self.add_pci_device(slot, vendor, switch))
        card.render_minor = render_minor or card.render_minor
        for node in [card.folder, card.device / f"drm/renderD{card.render_minor}"]:
            node.mkdir(parents=True)
            (node / "device").symlink_to(f"../../../{slot}")
            link(self.root / "class/drm" / node.name, node)
        self.cards.append(card)
        return card

    def add(self, driver, pci_id, files, slot=None, **more):
        slot = slot or f"0000:{0x10 + len(self.cards):02x}:00.0"
        card = self._add_card(slot, "0x" + pci_id[:4], **more)
        uevent = f"DRIVER={driver}\nPCI_CLASS=30000\nPCI_ID={pci_id}\nPCI_SLOT_NAME={slot}"
        return card.set({"uevent": uevent, "device": f"0x{pci_id[5:].lower()}", **files})

    def amd(self, files=None, base=RADEON, pci_id="1002:73BF", partitions=1, **more):
        card = self.add("amdgpu", pci_id, base | (files or {}), **more)
        for partition in range(partitions):
            self.add_node(card, partition, base["mem_info_vram_total"] // partitions)
        return card

    def mi300x(self, files=None, **more):
        more.setdefault("render_minor", 128 + 8 * len(self.cards))
        return self.amd(files, MI300X, "1002:74A1", **more)

    def xe(self, files=None, **more):
        return self.add("xe", "8086:E20B", XE | (files or {}), **more)

    def capture(self, name):
        """One of LACT's cards, such as amd/rx6600."""
        staging = self.root / "staging"
        unpack("lact/trees.tar.gz", name, staging)
        (source,) = staging.glob("card*")
        uevent = (source / "device/uevent").read_text()
        slot = uevent.partition("PCI_SLOT_NAME=")[2].split()[0]
        card = self._add_card(slot, "0x1002" if name.startswith("amd") else "0x8086")
        shutil.copytree(source / "device", card.device, dirs_exist_ok=True)
        shutil.rmtree(source / "device")
        shutil.copytree(source, card.folder, dirs_exist_ok=True)
        if (staging / "kfd").exists():
            shutil.copytree(staging / "kfd", self.open_kfd(), dirs_exist_ok=True)
        shutil.rmtree(staging)
        return card

    def open_kfd(self):
        if not self.kfd.exists():
            (self.kfd / "proc").mkdir(parents=True)
            link(self.root / "class/kfd/kfd", self.kfd)
        return self.kfd

    def add_node(self, card, partition=0, memory=16 * GIB):
        nodes = self.open_kfd() / "topology/nodes"
        if not self.node_count:
            put(nodes / "0/gpu_id", 0)
            put(nodes / "0/properties", "cpu_cores_count 64\nsimd_count 0\nlocation_id 0")
        self.node_count += 1
        node = nodes / str(self.node_count)
        card.gpu_ids.append(1000 + self.node_count)
        put(node / "gpu_id", card.gpu_ids[-1])
        put(node / "name", "gfx")
        put(node / "mem_banks/0/properties", f"heap_type 1\nsize_in_bytes {memory}")
        location = int(card.slot.split(":")[1], 16) << 8 | partition
        put(
            node / "properties",
            f"cpu_cores_count 0\nsimd_count 320\nlocation_id {location}\ndomain 0\n"
            f"drm_render_minor {card.render_minor + partition}\nhive_id 0\n"
            "array_count 8\nsimd_arrays_per_engine 2\ncu_per_simd_array 10",
        )
        return node

    def prepare_for_rocm_smi(self):
        """It wants a loaded module, links between nodes, a voltage, and no NULs after a text."""
        put(self.root / "module/amdgpu/initstate", "live")
        for node in (self.kfd / "topology/nodes").iterdir():
            (node / "io_links").mkdir(exist_ok=True)
        for card in self.cards:
            card.set({"vbios_version": "113", "hwmon/in0_label": "vddgfx"})
            for path in card.path("hwmon/.").glob("*"):
                if path.is_file():
                    put(path, path.read_bytes().rstrip(b"\0"))

    def computes(self, pid, card=None, memory=GIB, partition=0, pasid=0):
        """Lists a process in KFD: on one GPU, or with /dev/kfd merely open."""
        pid = getattr(pid, "pid", pid)
        folder = self.kfd / f"proc/{pid}"
        draft = folder if folder.exists() else self.kfd / "draft"
        put(draft / "pasid", pasid)
        for gpu_id in (gpu_id for each in self.cards for gpu_id in each.gpu_ids):
            if not (draft / f"vram_{gpu_id}").exists():
                put(draft / f"vram_{gpu_id}", 0)
                put(draft / f"sdma_{gpu_id}", 0)
                put(draft / f"stats_{gpu_id}/cu_occupancy", 0)
        (draft / "queues").mkdir(exist_ok=True)
        if card:
            gpu_id = card.gpu_ids[partition]
            put(draft / f"vram_{gpu_id}", memory)
            put(draft / f"queues/{gpu_id}/gpuid", gpu_id)
        draft.replace(folder)

    def stops_computing(self, pid):
        (self.kfd / f"proc/{getattr(pid, 'pid', pid)}").replace(self.kfd / "draft")
        shutil.rmtree(self.kfd / "draft")


def fdinfo(card, client, driver="amdgpu", **keys):
    """Keys are drm-KEY with underscores for dashes, but for pasid."""
    lines = ["pos:\t0", "flags:\t02100002", "mnt_id:\t24", f"drm-driver:\t{driver}"]
    lines += [f"drm-client-id:\t{client}", f"drm-pdev:\t{card.slot}"]
    for key, value in keys.items():
        lines.append(f"{'' if key == 'pasid' else 'drm-'}{key.replace('_', '-')}:\t{value}")
    return "\n".join(lines) + "\n"


def opens(proc, pid, card, client, fd=5, **keys):
    """Gives a process of a FakeProc a descriptor for the card, or new figures for it."""
    proc.write(f"{pid}/fdinfo/{fd}", fdinfo(card, client, **keys))
    if not (proc.root / f"{pid}/fd/{fd}").is_symlink():
        proc.link(f"{pid}/fd/{fd}", f"/dev/dri/renderD{card.render_minor}")


def hide(proc, pid):
    """Adds another user's process, which a warptop under NOT_ROOT may not look into."""
    proc.add(pid, "secret", uid=4242)
    (proc.root / f"{pid}/fd").mkdir(mode=0, exist_ok=True)


class Openings:
    """Which files of some folders are opened, by inotify."""

    IN_OPEN = 0x20

    def __init__(self, machine, *folders):
        libc = ctypes.CDLL(None)
        self.fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        machine.leftovers.callback(os.close, self.fd)
        for folder in folders:
            assert libc.inotify_add_watch(self.fd, bytes(folder), self.IN_OPEN) >= 0

    def take(self):
        """The names since the last call."""
        names = set()
        while True:
            try:
                events = os.read(self.fd, 1 << 16)
            except BlockingIOError:
                return names - {""}
            while events:
                (length,) = struct.unpack_from("I", events, 12)
                names.add(events[16 : 16 + length].rstrip(b"\0").decode())
                events = events[16 + length :]


def gpu_of(machine, *arguments, **options):
    (gpu,) = machine.status(*arguments, **options)["gpus"]
    return gpu


def first_gpu(stream, condition=lambda gpu: True):
    return stream.until(lambda snapshot: condition(snapshot["gpus"][0]))["gpus"][0]
