"""The driver's plain queries that warptop makes, and where the simulator's scenes keep each reply.

A key's ending gives its unit. Numbers under one key make a list, and "-" keeps none.
"""

from __future__ import annotations

from typing import NamedTuple


class Query(NamedTuple):
    functions: str  # after "nvmlDeviceGet"; of several, the first that the library has
    keys: str  # one for each number that it gives
    layout: str = "I"  # a format of `struct` for each pointer that it fills; "text" is a string
    inputs: tuple[int, ...] = ()
    version: int = 0  # of a structure that starts with one


CLOCKS = ["graphics", "sm", "memory", "video"]
CLOCK_QUERIES = {
    "ClockInfo": "",
    "MaxClockInfo": "_max",
    "MaxCustomerBoostClock": "_boost",
    "ApplicationsClock": "_set",
    "DefaultApplicationsClock": "_default",
}
THRESHOLDS = {
    0: "shutdown_temperature",
    1: "slowdown_temperature",
    2: "memory_temperature_max",
    3: "temperature_max",
    5: "target_temperature",
}
SECRET = ["UUID", "Serial"]  # only their codes and times are kept

MEMORY = [
    Query("UUID", "-", "text"),
    Query("Name", "name", "text"),
    Query("MemoryInfo", "memory_total_mib memory_free_mib memory_used_mib", "3Q"),
    Query(
        "MemoryInfo_v2",
        "- memory_total_mib memory_reserved_mib memory_free_mib memory_used_mib",
        "I4Q",
        version=2,
    ),
    Query("BAR1MemoryInfo", "bar1_total_mib - bar1_used_mib", "3Q"),
    Query("MemoryErrorCounter", "ecc_uncorrected_sram", "Q", (1, 0, 7)),
]
OF_INSTANCES = [
    *MEMORY,
    Query("GpuInstanceId", "gpu_instance"),
    Query("ComputeInstanceId", "compute_instance"),
    Query("Attributes_v2", "- - - - - - - - -", "8IQ"),
]
OF_GPUS = [
    *MEMORY,
    Query("Serial", "-", "text"),
    Query("VbiosVersion", "vbios", "text"),
    Query("BoardPartNumber", "part_number", "text"),
    Query("GspFirmwareVersion", "gsp_version", "text"),
    Query("Brand", "brand"),
    Query("Architecture", "architecture"),
    Query("VirtualizationMode", "virtualization"),
    Query("GpuFabricInfo", "- - -", "16x2IB3x"),
    Query("FBCStats", "capture_stats capture_stats capture_stats", "3I"),
    Query("MinorNumber", "minor"),
    Query("PciInfo_v3", "- pci_bus pci_device pci_device_id pci_subsystem_id", "16x5I32x"),
    Query("PciInfoExt", "- - - - - - pci_class pci_class", "8I32x", version=1),
    Query("CudaComputeCapability", "compute_capability compute_capability", "i i"),
    Query("UtilizationRates", "util memory_bus", "2I"),
    Query("EncoderUtilization", "encoder -", "I I"),
    Query("DecoderUtilization", "decoder -", "I I"),
    Query("JpgUtilization", "jpeg -", "I I"),
    Query("OfaUtilization", "optical_flow -", "I I"),
    Query("EncoderStats", "encoder_stats encoder_stats encoder_stats", "I I I"),
    Query("ConfComputeProtectedMemoryUsage", "protected_total_mib - protected_used_mib", "3Q"),
    Query("Temperature", "temperature", "I", (0,)),
    Query("TemperatureV", "- - temperature", "2Ii", version=1),
    Query("MarginTemperature", "- temperature_margin", "Ii", version=1),
    *(Query("TemperatureThreshold", key, "I", (which,)) for which, key in THRESHOLDS.items()),
    Query("FanSpeed", "fan"),
    Query("PowerUsage", "power_watts"),
    Query("EnforcedPowerLimit", "power_limit_watts"),
    Query("PowerManagementLimit", "power_limit_requested_watts"),
    Query("PowerManagementDefaultLimit", "power_limit_default_watts"),
    Query("PowerManagementLimitConstraints", "power_limit_min_watts power_limit_max_watts", "I I"),
    Query("PowerManagementMode", "power_management"),
    Query("TotalEnergyConsumption", "energy_joules", "Q"),
    Query("PerformanceState", "pstate"),
    *(
        Query(function, f"{clock}_clock{ending}", "I", (which,))
        for function, ending in CLOCK_QUERIES.items()
        for which, clock in enumerate(CLOCKS)
    ),
    Query("CurrentClocksEventReasons CurrentClocksThrottleReasons", "throttle", "Q"),
    Query("SupportedClocksEventReasons SupportedClocksThrottleReasons", "throttle_supported", "Q"),
    Query("ViolationStatus", "- power_cap_seconds", "2Q", (0,)),
    Query("ViolationStatus", "- sw_thermal_seconds", "2Q", (1,)),
    Query("CurrPcieLinkGeneration", "pcie_generation"),
    Query("MaxPcieLinkGeneration", "pcie_generation_max"),
    Query("GpuMaxPcieLinkGeneration", "pcie_generation_gpu_max"),
    Query("CurrPcieLinkWidth", "pcie_width"),
    Query("MaxPcieLinkWidth", "pcie_width_max"),
    Query("PcieThroughput", "pcie_tx_kb", "I", (0,)),
    Query("PcieThroughput", "pcie_rx_kb", "I", (1,)),
    Query("PcieReplayCounter", "pcie_replays"),
    Query("EccMode", "ecc_mode ecc_mode", "I I"),
    Query("TotalEccErrors", "ecc_corrected", "Q", (0, 0)),
    Query("TotalEccErrors", "ecc_uncorrected", "Q", (1, 0)),
    Query("TotalEccErrors", "ecc_corrected_lifetime", "Q", (0, 1)),
    Query("TotalEccErrors", "ecc_uncorrected_lifetime", "Q", (1, 1)),
    Query("RemappedRows", " ".join(["remapped_rows"] * 4), "I I I I"),
    Query("RowRemapperHistogram", " ".join(["spare_rows"] * 5), "5I"),
    Query("RetiredPagesPendingStatus", "retirement_pending"),
    Query("RepairStatus", "- repair_pending repair_pending", "3I", version=1),
    Query("UnrepairableMemoryFlag_v1", "- -", "2I", version=1),
    Query("SramEccErrorStatus", "- sram_threshold_exceeded", "I92xI4x", version=1),
    Query("PersistenceMode", "persistence"),
    Query("ComputeMode", "compute_mode"),
    Query("DisplayMode", "display_attached"),
    Query("DisplayActive", "display_active"),
    Query("AccountingMode", "accounting"),
    Query("AccountingBufferSize", "accounting_capacity"),
    Query("MigMode", "- -", "I I"),
    Query("MaxMigDeviceCount", "-"),
]

ALL_LINKS = 0xFFFFFFFF
FIELDS = {  # by id and scope
    (29, 0): "retired_corrected",
    (30, 0): "retired_uncorrected",
    (74, 0): "power_cap_seconds",
    (76, 0): "sync_boost_seconds",
    (82, 0): "memory_temperature",
    (138, ALL_LINKS): "nvlink_tx_kib",
    (139, ALL_LINKS): "nvlink_rx_kib",
    (185, 0): "power_average_watts",
    (185, 1): "module_power_average_watts",
    (185, 2): "memory_power_watts",
    (186, 0): "power_instant_watts",
    (186, 1): "module_power_instant_watts",
    (193, 0): "shutdown_margin",
    (194, 0): "slowdown_margin",
    (195, 0): "memory_operating_margin",
    (196, 0): "operating_margin",
    (230, 0): "recovery_action",
    **{(earlier, 0): "-" for earlier in (251, 252, 253)},  # the next three, in 575 to 580.76
    (269, 0): "sw_thermal_seconds",
    (270, 0): "hw_thermal_seconds",
    (271, 0): "power_brake_seconds",
}
SAMPLES = [
    "power_milliwatts",
    "util",
    "memory_bus",
    "encoder",
    "decoder",
    "sm_clock",
    "memory_clock",
]
GPM_METRICS = {1: "graphics_activity", 2: "sm_activity", 3: "sm_occupancy", 5: "tensor", 10: "dram"}

# By the scene's letter for a process's type. The version that warptop prefers comes last.
LISTS = {
    "C": ["ComputeRunningProcesses", "ComputeRunningProcesses_v3", "ComputeRunningProcesses_v2"],
    "G": ["GraphicsRunningProcesses", "GraphicsRunningProcesses_v3", "GraphicsRunningProcesses_v2"],
    "M": ["MPSComputeRunningProcesses_v3", "MPSComputeRunningProcesses_v2"],
}
