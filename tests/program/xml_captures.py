"""`nvidia-smi -q -x` of real machines, and scenes that hold the same readings."""

import re
from xml.etree import ElementTree

import pytest
from captures import RealMachine, known, number
from harness import CAPTURES

FOLDER = CAPTURES / "nvidia-smi-xml"

# The scene's keys, by an element's path. Where releases differ, both are here.
KEYS = {
    "persistence_mode": "persistence", "display_active": "display_active", "fan_speed": "fan",
    "performance_state": "pstate", "compute_mode": "compute_mode",
    "gpu_recovery_action": "recovery_action", "pci/replay_counter": "pcie_replays",
    "pci/tx_util": "pcie_tx_kb", "pci/rx_util": "pcie_rx_kb",
    "pci//max_link_gen": "pcie_generation_max", "pci//current_link_gen": "pcie_generation",
    "pci//max_device_link_gen": "pcie_generation_gpu_max",
    "pci//max_link_width": "pcie_width_max", "pci//current_link_width": "pcie_width",
    "utilization/gpu_util": "util", "utilization/memory_util": "memory_bus",
    "utilization/encoder_util": "encoder", "utilization/decoder_util": "decoder",
    "retired_pages/pending_retirement": "retirement_pending",
    "ecc_errors/volatile/dram_uncorrectable": "ecc_uncorrected",
    "ecc_errors/aggregate/dram_uncorrectable": "ecc_uncorrected_lifetime",
    "temperature/gpu_temp": "temperature", "temperature/memory_temp": "memory_temperature",
    "temperature/gpu_temp_tlimit": "temperature_margin",
    "temperature/gpu_temp_max_threshold": "shutdown_temperature",
    "temperature/gpu_temp_slow_threshold": "slowdown_temperature",
    "temperature/gpu_temp_max_gpu_threshold": "temperature_max",
    "temperature/gpu_target_temperature": "target_temperature",
    "*/power_draw": "power_watts", "*/average_power_draw": "power_watts",
    "*/enforced_power_limit": "power_limit_watts", "*/current_power_limit": "power_limit_watts",
    "*/default_power_limit": "power_limit_default_watts",
    "clocks/sm_clock": "sm_clock", "max_clocks/sm_clock": "sm_clock_max",
    "clocks/mem_clock": "memory_clock", "max_clocks/mem_clock": "memory_clock_max",
}  # fmt: skip
MEMORY = {
    f"fb_memory_usage/{part}": f"memory_{part}_mib"
    for part in ["total", "reserved", "used", "free"]
}
LISTS = {
    "remapped_rows": [f"remapped_row_{part}" for part in ["corr", "unc", "pending", "failure"]],
    "repair_pending": ["channel_repair_pending", "tpc_repair_pending"],
    "ecc_mode": ["current_ecc", "pending_ecc"],
}
REASONS = {
    "gpu_idle": 0x1, "applications_clocks_setting": 0x2, "sw_power_cap": 0x4, "hw_slowdown": 0x8,
    "sync_boost": 0x10, "sw_thermal_slowdown": 0x20, "hw_thermal_slowdown": 0x40,
    "hw_power_brake_slowdown": 0x80, "display_clocks_setting": 0x100,
}  # fmt: skip


def value(element, path):
    return number(element.findtext(path, "N/A"))


def readings(element, keys):
    found = [known({key: value(element, path)}) for path, key in keys.items()]
    return {key: reading for each in found for key, reading in each.items()}


class XmlCapture(RealMachine):
    def __init__(self, machine, name):
        path = FOLDER / f"{name}.xml"
        if not path.exists():
            pytest.skip(f"nvidia-smi's captured output is not in {FOLDER}")
        super().__init__(machine)
        self.log = ElementTree.parse(path).getroot()
        self.element = self.log.find("gpu")

    def gpu(self):
        element = self.element
        gpu = {"name": element.findtext("product_name"), "uuid": element.findtext("uuid")}
        gpu |= readings(element, KEYS | MEMORY)
        for key, tags in LISTS.items():
            if None not in (values := [value(element, f".//{tag}") for tag in tags]):
                gpu[key] = values
        active = [each.tag for each in element.iter() if each.text == "Active"]
        gpu["throttle"] = sum(REASONS[re.sub(r".*_reason_", "", tag)] for tag in active)
        if value(element, "mig_mode/current_mig"):
            keys = {"gpu_instance_id": "gpu_instance", "compute_instance_id": "compute_instance"}
            gpu["mig"] = [readings(each, MEMORY | keys) for each in element.iter("mig_device")]
        elif element.findtext("mig_mode/current_mig", "N/A") == "N/A":
            gpu["faults"] = {"nvmlDeviceGetMigMode": 3}
        return gpu

    def processes(self):
        """They are put into /proc too."""
        return [
            {
                "pid": self.proc.add(int(each.findtext("pid")), each.findtext("process_name")),
                "type": each.findtext("type"),
                "memory_mib": value(each, "used_memory"),
                "on": each.findtext("gpu_instance_id", "N/A"),
            }
            for each in self.element.iter("process_info")
        ]

    def versions(self):
        return self.log.findtext("driver_version"), self.log.findtext("cuda_version")
