"""The findings that a log from nvidia-smi gives, and those that a healthy one must not."""

import pytest
from smi_logs import log_of, read, text_of


@pytest.mark.parametrize(
    ("titles", "healthy", "ill", "kind"),
    [
        ("ecc.errors.uncorrected.aggregate.total", "7", "8", "ecc"),
        ("ecc.errors.uncorrected.volatile.dram", "0", "1", "ecc"),
        ("remapped_rows.pending", "No", "Yes", "needs_repair"),
        ("remapped_rows.failure", "0", "1", "needs_repair"),
        ("retired_pages.pending", "[N/A]", "Yes", "needs_repair"),
        ("gpu_recovery_action", "None", "Drain and Reset", "needs_repair"),
        ("reset_status.reset_required", "No", "Yes", "needs_repair"),
        ("fan.speed [%]", "[Not Supported]", "[GPU requires reset]", "needs_repair"),
        ("power.draw [W]", "70 W", "[GPU is lost]", "gpu_lost"),
        ("clocks_event_reasons.active", "0x0000000000000004", "0x0000000000000048", "throttled"),
        ("clocks_throttle_reasons.sw_power_cap, clocks_throttle_reasons.hw_thermal_slowdown",
         "Active, Not Active", "Not Active, Active", "throttled"),
        ("utilization.gpu [%], pcie.link.width.current, pcie.link.width.max",
         "99 %, 16, 16", "99 %, 4, 16", "pcie_degraded"),
    ],
)  # fmt: skip
def test_signs_of_ill_health(machine, titles, healthy, ill, kind):
    summary, warnings = read(machine, log_of(titles, *8 * [healthy]))
    assert (summary["findings"], warnings) == ([], "")
    summary, _ = read(machine, log_of(titles, *2 * [healthy], *6 * [ill]))
    assert [finding["kind"] for finding in summary["findings"]] == [kind]


@pytest.mark.parametrize(("cells", "kind"), [("1 0", "throttled"), ("0 2", "ecc")])
def test_ill_health_in_dmon(machine, cells, kind):
    summary, _ = read(machine, f"# gpu sm pviol tviol dbecc\n0 99 80 0 0\n0 99 0 {cells}\n")
    assert [finding["kind"] for finding in summary["findings"]] == [kind]


@pytest.mark.parametrize("name", ["GPU 0000:3B:00.0", "GPU1: 0000:3B:00.0"])
def test_nvidia_smis_message_of_a_lost_gpu(machine, name):
    rows = ["0, 00000000:1A:00.0, 5 W", "1, 00000000:3B:00.0, 5 W"]
    message = f"Unable to determine the device handle for {name}: GPU is lost.  Reboot the system"
    summary, warnings = read(
        machine, text_of(["index, pci.bus_id, power.draw", *2 * rows, message])
    )
    assert [(finding["kind"], finding["gpu"]) for finding in summary["findings"]] == [
        ("gpu_lost", 1)
    ]
    assert f"from line 6): {message}" in warnings


def test_a_finding_names_its_host_and_that_hosts_gpu(machine):
    log = "host, index, ecc.errors.uncorrected.volatile.total\na, 0, 0\nb, 0, 2\n"
    [finding] = read(machine, log)[0]["findings"]
    assert (finding["host"], finding["gpu"]) == ("b", 0)
    assert finding["message"].startswith("b: GPU 0 has had 2")


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("memory.used, memory.total", "60000, 81559"),
        ("utilization.gpu, pcie.link.width.current, pcie.link.width.max", "99, 8, 16"),
        ("utilization.gpu, pcie.link.width.current, pcie.link.width.max", "0, 4, 16"),
        ("ecc.errors.corrected.volatile.total, remapped_rows.uncorrectable", "3, 1"),
    ],
    ids=["use unknown", "a slot of 8 lanes", "a link at rest", "old repairs"],
)
def test_a_healthy_gpu_has_no_finding(machine, titles, cells):
    summary, warnings = read(machine, log_of(titles, *30 * [cells]))
    assert (summary["samples"], summary["findings"], warnings) == (30, [], "")
