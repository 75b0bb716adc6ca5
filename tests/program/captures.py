"""nvidia-smi's output on real GPUs, and scenes that hold the same readings."""

import re

import pytest
from fake_proc import FakeProc
from harness import CAPTURES

FOLDER = CAPTURES / "nvidia-smi"
NAMES = [
    "rtx-2080-super__610",
    "rtx-4080-super__595",
    "h100-80gb-hbm3__590",
    "h100-mig__590",
]
TIMES = (
    r"\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}|\d{4}/\d\d/\d\d [\d:]{8}\.\d{3}"
    r"|\b20\d{6}\b|(?<!\d)\d\d:\d\d:\d\d"
)

# The scene's keys, by the path of a line of `nvidia-smi -q`. Where releases differ, both are here.
KEYS = {
    "Fan Speed": "fan",
    "Performance State": "pstate",
    "FB Memory Usage/Total": "memory_total_mib",
    "FB Memory Usage/Reserved": "memory_reserved_mib",
    "FB Memory Usage/Used": "memory_used_mib",
    "FB Memory Usage/Free": "memory_free_mib",
    "BAR1 Memory Usage/Total": "bar1_total_mib",
    "BAR1 Memory Usage/Used": "bar1_used_mib",
    "Conf Compute Protected Memory Usage/Total": "protected_total_mib",
    "Utilization/GPU": "util",
    "Utilization/Gpu": "util",
    "Utilization/Memory": "memory_bus",
    "Utilization/Encoder": "encoder",
    "Utilization/Decoder": "decoder",
    "Utilization/JPEG": "jpeg",
    "Utilization/OFA": "optical_flow",
    "Temperature/GPU Current Temp": "temperature",
    "Temperature/GPU T.Limit Temp": "temperature_margin",
    "Temperature/GPU Shutdown Temp": "shutdown_temperature",
    "Temperature/GPU Slowdown Temp": "slowdown_temperature",
    "Temperature/GPU Max Operating Temp": "temperature_max",
    "Temperature/GPU Shutdown T.Limit Temp": "shutdown_margin",
    "Temperature/GPU Slowdown T.Limit Temp": "slowdown_margin",
    "Temperature/GPU Max Operating T.Limit Temp": "operating_margin",
    "Temperature/GPU Target Temperature": "target_temperature",
    "Temperature/GPU Target Temperature Specification": "target_temperature",
    "Temperature/Memory Current Temp": "memory_temperature",
    "Temperature/Memory Max Operating Temp": "memory_temperature_max",
    "Temperature/Memory Max Operating T.Limit Temp": "memory_operating_margin",
    "GPU Power Readings/Power Draw": "power_watts",
    "GPU Power Readings/Average Power Draw": "power_average_watts",
    "GPU Power Readings/Instantaneous Power Draw": "power_instant_watts",
    "GPU Power Readings/Current Power Limit": "power_limit_watts",
    "GPU Power Readings/Requested Power Limit": "power_limit_requested_watts",
    "GPU Power Readings/Default Power Limit": "power_limit_default_watts",
    "GPU Power Readings/Min Power Limit": "power_limit_min_watts",
    "GPU Power Readings/Max Power Limit": "power_limit_max_watts",
    "GPU Memory Power Readings/Average Power Draw": "memory_power_watts",
    "Max Customer Boost Clocks/Graphics": "graphics_clock_boost",
    "Module Power Readings/Power Draw": "module_power_average_watts",
    "Minor Number": "minor",
    "PCI/Replays Since Reset": "pcie_replays",
    "PCI/Tx Throughput": "pcie_tx_kb",
    "PCI/Rx Throughput": "pcie_rx_kb",
    "ECC Errors/Unrepairable Memory": "memory_unrepairable",
    **{
        f"{heading}/{clock}": f"{clock.lower()}_clock{suffix}"
        for heading, suffix in [("Clocks", ""), ("Max Clocks", "_max")]
        for clock in ["Graphics", "SM", "Memory", "Video"]
    },
}

SPARE_ROWS = ["max", "high", "partial", "low", "none"]

# The same by the name of a field of --query-gpu. Fields that share a key fill a list.
FIELDS = {
    "pci.bus": "pci_bus", "pci.device": "pci_device", "pci.device_id": "pci_device_id",
    "pci.sub_device_id": "pci_subsystem_id", "pci.baseClass pci.subClass": "pci_class",
    "pcie.link.gen.current": "pcie_generation", "pcie.link.gen.max": "pcie_generation_max",
    "pcie.link.gen.gpumax": "pcie_generation_gpu_max", "pcie.link.width.current": "pcie_width",
    "pcie.link.width.max": "pcie_width_max", "display_attached": "display_attached",
    "display_active": "display_active", "persistence_mode": "persistence",
    "accounting.mode": "accounting", "accounting.buffer_size": "accounting_capacity",
    "fan.speed": "fan", "pstate": "pstate", "compute_mode": "compute_mode",
    "clocks_event_reasons.supported": "throttle_supported",
    "clocks_event_reasons.active": "throttle",
    "memory.total": "memory_total_mib", "memory.reserved": "memory_reserved_mib",
    "memory.used": "memory_used_mib", "memory.free": "memory_free_mib",
    "protected_memory.total": "protected_total_mib", "utilization.gpu": "util",
    "utilization.memory": "memory_bus", "utilization.encoder": "encoder",
    "utilization.decoder": "decoder", "utilization.jpeg": "jpeg", "utilization.ofa": "optical_flow",
    "encoder.stats.sessionCount encoder.stats.averageFps encoder.stats.averageLatency":
        "encoder_stats",
    "ecc.mode.current ecc.mode.pending": "ecc_mode",
    "ecc.errors.corrected.volatile.total": "ecc_corrected",
    "ecc.errors.corrected.aggregate.total": "ecc_corrected_lifetime",
    "ecc.errors.uncorrected.volatile.total": "ecc_uncorrected",
    "ecc.errors.uncorrected.aggregate.total": "ecc_uncorrected_lifetime",
    "remapped_rows.correctable remapped_rows.uncorrectable remapped_rows.pending "
    "remapped_rows.failure": "remapped_rows",
    "ecc.errors.corrected.volatile.sram": "ecc_corrected_sram",
    "ecc.errors.corrected.aggregate.sram": "ecc_corrected_lifetime_sram",
    "ecc.errors.uncorrected.volatile.sram": "ecc_uncorrected_sram",
    "ecc.errors.uncorrected.aggregate.sram": "ecc_uncorrected_lifetime_sram",
    " ".join(f"remapped_rows.histogram.{part}" for part in SPARE_ROWS): "spare_rows",
    "fabric.state fabric.status": "fabric",
    "gpu_recovery_action": "recovery_action", "retired_pages.pending": "retirement_pending",
    "ecc.errors.uncorrected.aggregate.sram.thresholdExceeded": "sram_threshold_exceeded",
    "temperature.gpu": "temperature", "temperature.gpu.tlimit": "temperature_margin",
    "temperature.memory": "memory_temperature", "power.draw": "power_watts",
    "power.draw.average": "power_average_watts", "power.draw.instant": "power_instant_watts",
    "power.limit": "power_limit_requested_watts", "enforced.power.limit": "power_limit_watts",
    "power.default_limit": "power_limit_default_watts", "power.min_limit": "power_limit_min_watts",
    "power.max_limit": "power_limit_max_watts",
    **{f"clocks.current.{x}": f"{x}_clock" for x in ["graphics", "sm", "memory", "video"]},
    **{f"clocks.max.{x}": f"{x}_clock_max" for x in ["graphics", "sm", "memory"]},
}  # fmt: skip
COUNTERS = {
    "sw_power_cap": "power_cap_seconds",
    "sync_boost": "sync_boost_seconds",
    "sw_thermal_slowdown": "sw_thermal_seconds",
    "hw_thermal_slowdown": "hw_thermal_seconds",
    "hw_power_brake_slowdown": "power_brake_seconds",
}
WORDS = {
    "Disabled": 0, "Enabled": 1, "No": 0, "Yes": 1, "Default": 0, "None": 0, "Pass-Through": 1,
    "Completed": 3, "Success": 0, "Quadro": 1, "GeForce": 5, "NVIDIA RTX": 13, "NVIDIA": 14,
    "Pascal": 4, "Turing": 6, "Ampere": 7, "Ada Lovelace": 8, "Hopper": 9, "Supported": 1,
}  # fmt: skip
REASONS = {
    "Idle": 0x1, "Applications Clocks Setting": 0x2, "SW Power Cap": 0x4, "HW Slowdown": 0x8,
    "Display Clock Setting": 0x100,
}  # fmt: skip


def read(pattern):
    found = list(FOLDER.glob(pattern))
    if not found:
        pytest.skip(f"nvidia-smi's captured output is not in {FOLDER}")
    return found[0].read_text()


def timeless(text):
    return re.sub(TIMES, "<time>", text)


def number(text):
    if text.startswith("0x"):
        return int(text, 16)
    found = re.match(r"P?(-?[\d.]+)", text)
    return float(found[1]) if found else WORDS.get(text)


def known(readings):
    return {key: value for key, value in readings.items() if value is not None}


def blocks(log):
    """The parts of a GPU in `nvidia-smi -q`, as (heading, text)."""
    parts = re.finditer(r"^    (\w[^:\n]*?) *(?::.*)?\n(?:        .*\n)*", log, re.M)
    return [(part[1], part[0]) for part in parts]


def pairs(text):
    return re.findall(r"^ *(\w.*?) *: (.*)", text, re.M)


def readings_of_log(log):
    paths = {
        heading if label == heading else f"{heading}/{label}": value
        for heading, text in blocks(log)
        for label, value in pairs(text)
    }
    return known({key: number(paths[path]) for path, key in KEYS.items() if path in paths})


def details_of_log(log):
    """The readings of a plain -q that are more than one number under one key."""
    parts = {heading: dict(pairs(text)) for heading, text in blocks(log)}
    line = dict(pairs(log))
    texts = {"part_number": line["Board Part Number"], "gsp_version": line["GSP Firmware Version"]}
    details = {key: text for key, text in texts.items() if text != "N/A"} | {
        "brand": number(line["Product Brand"]),
        "architecture": number(line["Product Architecture"]),
        "virtualization": number(line["Virtualization Mode"]),
        "encoder_stats": [*map(number, parts["Encoder Stats"].values())],
        "capture_stats": [*map(number, parts["FBC Stats"].values())],
        "pcie_generation": number(line["Device Current"]),
        "throttle": sum(
            REASONS[label]
            for label, text in parts["Clocks Event Reasons"].items()
            if text == "Active"
        ),
        "power_cap_seconds": number(line["SW Power Capping"]) / 1e6,
    }
    if "TPC Repair Pending" in line:
        details["repair_pending"] = [
            number(line[f"{x} Repair Pending"]) for x in ["Channel", "TPC"]
        ]
    return details


class RealMachine:
    """Puts a capture's GPU and processes into the simulator."""

    def __init__(self, machine):
        self.machine, self.proc = machine, FakeProc(machine)

    def show(self, gpu, processes=()):
        for node in [gpu, *gpu.get("mig", [])]:
            here = node.get("gpu_instance")
            node["processes"] = [each for each in processes if number(each["on"]) == here]
        driver, cuda = self.versions()
        major, minor = map(int, cuda.split("."))
        self.machine.show(gpu, driver=driver, cuda_version=1000 * major + 10 * minor)


class Capture(RealMachine):
    """One machine, idle or under load."""

    def __init__(self, machine, name, state):
        super().__init__(machine)
        self.state = state
        self.text = read(f"linux-*{name}*.txt")
        self.log = self.output("query (-q)")
        titles, values = self.output("query-gpu (").splitlines()
        titles = [title.split()[0] for title in titles.split(", ")]
        self.fields = dict(zip(titles, values.split(", "), strict=True))

    def _section(self, title):
        pattern = rf"^# (?:{self.state}|capabilities) :: {re.escape(title)}.*\n# \$ nvidia-smi (.*)"
        return re.search(pattern + r"\n#{80}\n((?s:.*?))(?=^#{80}|\Z)", self.text, re.M)

    def arguments(self, title):
        return self._section(title)[1].split()

    def output(self, title):
        return self._section(title)[2].rstrip("\n") + "\n"

    def gpu(self):
        """The GPU at the moment of the captured --query-gpu."""
        fields = self.fields
        gpu = {key: fields[key] for key in ["name", "uuid", "serial"] if fields[key] != "[N/A]"}
        gpu["vbios"] = fields["vbios_version"]
        gpu["compute_capability"] = [int(part) for part in fields["compute_cap"].split(".")]
        for names, key in FIELDS.items():
            values = [number(fields[name]) for name in names.split()]
            if None not in values:
                gpu[key] = values if " " in names else values[0]
        for name, key in COUNTERS.items():
            gpu[key] = number(fields[f"clocks_event_reasons_counters.{name}"]) / 1e6
        if fields["mig.mode.current"] == "[N/A]":
            gpu["faults"] = {"nvmlDeviceGetMigMode": 3}
        elif fields["mig.mode.current"] == "Enabled":
            gpu["mig"] = self._instances()
        return gpu

    def _instances(self):
        listed = re.findall(r"MIG (\S+) .*UUID: (.*)\)", self.output("list (-L)"))
        logged = [text for heading, text in blocks(self.log) if heading == "MIG Device"]
        instances = []
        for (profile, uuid), text in zip(listed, logged, strict=True):
            _, gi, ci, *engines, ecc, total, _, used, free, bar1_total, bar1_used, _ = (
                number(value) for _, value in pairs(text)
            )
            instances.append({
                "profile": profile, "uuid": uuid, "gpu_instance": gi, "compute_instance": ci,
                "engines": engines, "ecc_uncorrected_sram": ecc, "memory_total_mib": total,
                "memory_used_mib": used, "bar1_total_mib": bar1_total, "bar1_used_mib": bar1_used,
                "memory_free_mib": free,
            })  # fmt: skip
        return instances

    def processes(self):
        """Those of `nvidia-smi -q`, which are put into /proc too."""
        values = [value for _, value in pairs(dict(blocks(self.log))["Processes"])]
        processes = []
        for start in range(0, len(values) - 5, 6):
            instance, _, pid, kind, name, memory = values[start : start + 6]
            self.proc.add(int(pid), f"{name} --an-argument")
            processes.append(
                {"pid": int(pid), "type": kind, "memory_mib": number(memory), "on": instance}
            )
        return processes

    def versions(self):
        return self.fields["driver_version"], re.search(r"CUDA Version +: (\S+)", self.log)[1]
