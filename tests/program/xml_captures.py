"""`nvidia-smi -q -x` of real machines, and scenes that hold the same readings."""

import re
from xml.etree import ElementTree

import pytest
from captures import SPARE_ROWS, RealMachine, known, number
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

DETAILS = {
    "product_brand": "brand", "product_architecture": "architecture", "minor_number": "minor",
    "display_mode": "display_attached", "display_attached": "display_attached",
    "accounting_mode": "accounting", "accounting_mode_buffer_size": "accounting_capacity",
    "*/virtualization_mode": "virtualization", "bar1_memory_usage/total": "bar1_total_mib",
    "bar1_memory_usage/used": "bar1_used_mib", "cc_protected_memory_usage/total":
    "protected_total_mib", "*/jpeg_util": "jpeg", "*/ofa_util": "optical_flow",
    "*/volatile/dram_correctable": "ecc_corrected",
    "*/aggregate/dram_correctable": "ecc_corrected_lifetime",
    "*/volatile/sram_correctable": "ecc_corrected_sram",
    "*/volatile/sram_uncorrectable": "ecc_uncorrected_sram",
    "*/aggregate/sram_correctable": "ecc_corrected_lifetime_sram",
    "*/aggregate/sram_uncorrectable": "ecc_uncorrected_lifetime_sram",
    "*/multiple_single_bit_retirement/retired_count": "retired_corrected",
    "*/double_bit_retirement/retired_count": "retired_uncorrected",
    "*/gpu_temp_max_mem_threshold": "memory_temperature_max",
    "*/gpu_temp_max_tlimit_threshold": "shutdown_margin",
    "*/gpu_temp_slow_tlimit_threshold": "slowdown_margin",
    "*/gpu_temp_max_gpu_tlimit_threshold": "operating_margin",
    "*/average_power_draw": "power_average_watts", "*/instant_power_draw": "power_instant_watts",
    "*/power_limit": "power_limit_requested_watts", "*/power_management": "power_management",
    "*/requested_power_limit": "power_limit_requested_watts",
    "*/min_power_limit": "power_limit_min_watts", "*/max_power_limit": "power_limit_max_watts",
    **{
        f"{heading}/{tag}_clock": f"{clock}_clock{ending}"
        for tag, clock in [("graphics", "graphics"), ("mem", "memory"), ("video", "video")]
        for heading, ending in [
            ("clocks", ""), ("max_clocks", "_max"), ("max_customer_boost_clocks", "_boost"),
            ("applications_clocks", "_set"), ("default_applications_clocks", "_default"),
        ]
    },
}  # fmt: skip
TEXTS = {
    "serial": "serial",
    "vbios": "vbios_version",
    "part_number": "board_part_number",
    "gsp_version": "gsp_firmware_version",
}
HEXADECIMAL = {key: f"pci/{key}" for key in ["pci_bus", "pci_device", "pci_device_id"]} | {
    "pci_subsystem_id": "pci/pci_sub_system_id"
}
SESSIONS = ["session_count", "average_fps", "average_latency"]
DETAIL_LISTS = {
    "encoder_stats": [f"encoder_stats/{tag}" for tag in SESSIONS],
    "capture_stats": [f"fbc_stats/{tag}" for tag in SESSIONS],
    "spare_rows": [f".//row_remapper_histogram_{part}" for part in SPARE_ROWS],
    "pci_class": ["pci/pci_base_class", "pci/pci_sub_class"],
}
OF_INSTANCES = {
    "gpu_instance_id": "gpu_instance",
    "compute_instance_id": "compute_instance",
    "bar1_memory_usage/total": "bar1_total_mib",
    "bar1_memory_usage/used": "bar1_used_mib",
    ".//sram_uncorrectable": "ecc_uncorrected_sram",
}


def value(element, path):
    return number(element.findtext(path, "N/A"))


def readings(element, keys):
    found = [known({key: value(element, path)}) for path, key in keys.items()]
    return {key: reading for each in found for key, reading in each.items()}


def details(element):
    """The rest of what -q -x shows, which no verdict depends on."""
    gpu = readings(element, DETAILS)
    for key, tag in TEXTS.items():
        if element.findtext(tag, "N/A") != "N/A":
            gpu[key] = element.findtext(tag)
    for key, path in HEXADECIMAL.items():
        if element.findtext(path):
            gpu[key] = int(element.findtext(path), 16)
    for key, paths in DETAIL_LISTS.items():
        if None not in (values := [value(element, path) for path in paths]):
            gpu[key] = values
    if element.find(".//double_bit") is not None:
        gpu["compute_capability"] = [6, 1]
    if element.find(".//sram_uncorrectable_parity") is not None:
        gpu["compute_capability"] = [8, 9]
    if microseconds := value(element, "*/clocks_event_reasons_counters_sw_power_cap"):
        gpu["power_cap_seconds"] = microseconds / 1e6
        gpu |= {
            f"{x}_seconds": 0 for x in ["sync_boost", "sw_thermal", "hw_thermal", "power_brake"]
        }
    return gpu


class XmlCapture(RealMachine):
    def __init__(self, machine, name):
        path = FOLDER / f"{name}.xml"
        if not path.exists():
            pytest.skip(f"nvidia-smi's captured output is not in {FOLDER}")
        super().__init__(machine)
        self.log = ElementTree.parse(path).getroot()
        self.doctype = "".join(re.findall("<!DOCTYPE.*>", path.read_text()))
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
            gpu["mig"] = [
                readings(each, MEMORY | OF_INSTANCES)
                | {"engines": [number(part.text) for part in each.iterfind("*/shared/*")]}
                for each in element.iter("mig_device")
            ]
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
