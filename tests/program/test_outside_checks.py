"""Other people's programs must read from the simulator what warptop does."""

import json
import subprocess
import sys

import pytest
from harness import MIB, PATIENCE, h100, uses

PYNVML = """
import json, pynvml as n
n.nvmlInit()
h = n.nvmlDeviceGetHandleByIndex(1)
memory = n.nvmlDeviceGetMemoryInfo(h, n.nvmlMemory_v2)
[p] = n.nvmlDeviceGetComputeRunningProcesses(h)
[s] = n.nvmlDeviceGetProcessUtilization(h, 0)
print(json.dumps([{
    "name": n.nvmlDeviceGetName(h), "uuid": n.nvmlDeviceGetUUID(h),
    "pci_bus_id": n.nvmlDeviceGetPciInfo(h).busId,
    "util_percent": n.nvmlDeviceGetUtilizationRates(h).gpu,
    "memory_used_bytes": memory.used, "memory_reserved_bytes": memory.reserved,
    "bar1_total_bytes": n.nvmlDeviceGetBAR1MemoryInfo(h).bar1Total,
    "power_watts": n.nvmlDeviceGetPowerUsage(h) / 1000,
    "energy_joules": n.nvmlDeviceGetTotalEnergyConsumption(h) / 1000,
    "sm_clock_mhz": n.nvmlDeviceGetClockInfo(h, n.NVML_CLOCK_SM),
    "memory_temperature_celsius":
        n.nvmlDeviceGetFieldValues(h, [n.NVML_FI_DEV_MEMORY_TEMP])[0].value.uiVal,
}, {"pid": p.pid, "gpu_memory_bytes": p.usedGpuMemory, "sm_percent": s.smUtil}]))
"""

GPUSTAT = f"""
import json, gpustat
g = gpustat.new_query().jsonify()["gpus"][1]
[p] = g["processes"]
print(json.dumps([{{
    "name": g["name"], "uuid": g["uuid"], "util_percent": g["utilization.gpu"],
    "temperature_celsius": g["temperature.gpu"], "fan_percent": g["fan.speed"],
    "power_watts": g["power.draw"], "power_limit_watts": g["enforced.power.limit"],
    "memory_used_bytes": g["memory.used"] * {MIB}, "memory_total_bytes": g["memory.total"] * {MIB},
    "encoder_percent": g["utilization.enc"],
}}, {{"pid": p["pid"], "user": p["username"], "gpu_memory_bytes": p["gpu_memory_usage"] * {MIB}}}]))
"""

NVITOP = """
import json, nvitop
d = nvitop.Device(1)
[p] = d.processes().values()
print(json.dumps([{
    "name": d.name(), "uuid": d.uuid(), "util_percent": d.gpu_utilization(),
    "memory_bus_percent": d.memory_utilization(), "memory_used_bytes": d.memory_used(),
    "memory_free_bytes": d.memory_free(), "temperature_celsius": d.temperature(),
    "power_watts": d.power_usage() / 1000, "memory_clock_mhz": d.memory_clock(),
    "decoder_percent": d.decoder_utilization(),
}, {"pid": p.pid, "gpu_memory_bytes": p.gpu_memory(), "sm_percent": p.gpu_sm_utilization()}]))
"""


@pytest.mark.parametrize("reader", [PYNVML, GPUSTAT, NVITOP], ids=["pynvml", "gpustat", "nvitop"])
def test_a_peer_reads_the_same_values(machine, reader):
    busy = h100(
        util=87, memory_bus=31, fan=44, power_watts=412, encoder=5, decoder=6, memory_clock=2619,
        memory_temperature=58, bar1_total_mib=1024, energy_joules=5000.5,
        processes=[uses(machine.process(), 12345, sm=73)],
    )  # fmt: skip
    machine.show(h100(), busy)
    env = machine.env | machine.plain_driver()
    printed = subprocess.check_output([sys.executable, "-c", reader], env=env, timeout=PATIENCE)
    their_gpu, their_process = json.loads(printed)

    snapshot = machine.status()
    assert their_gpu == {key: snapshot["gpus"][1][key] for key in their_gpu}
    assert their_process == {key: snapshot["processes"][0][key] for key in their_process}
