"""`warptop smi -q -x`, against real machines' XML and under a real collector."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import h100, until, uses
from servers import UNPACKED, loopback
from xml_captures import XmlCapture, details

CAPTURES = [
    "a100-sxm4-v12", "a10g", "gtx-1660-ti", "quadro-p2000-v12", "quadro-p400", "rtx-3080-v12",
    "rtx-4000-sff-ada-v13", "tesla-t4",
]  # fmt: skip

# What Telegraf's parsers of v11 to v13, and Netdata's collectors in Go and Python, take from a GPU.
COLLECTED = re.compile(
    r"product_(name|brand|architecture)|uuid|serial|vbios_version|display_(mode|active)|fan_speed"
    r"|performance_state|compute_mode|mig_mode/current_mig|mig_devices/.*|ecc_mode/current_ecc"
    r"|pci/[tr]x_util|pci/.*/(max|current)_link_(gen|width)|(fb|bar1)_memory_usage/.*"
    r"|(utilization|encoder_stats|fbc_stats|clocks|temperature|processes|voltage)/.*"
    r"|retired_pages/(pending_.*|.*/retired_count)|remapped_rows/remapped_row_(corr|unc|pe.*|fa.*)"
    r"|(gpu_|module_)?power_readings/(.*power_draw|power_state|(current_)?power_limit)"
)
# One capture is of Windows, and NVML does not give the other readings.
DIFFERENT = r"driver_model/.*|minor_number|gpu_reset_status/.*|voltage/.*"


def leaves(element, path=""):
    for child in element:
        if len(child):
            yield from leaves(child, f"{path}{child.tag}/")
        else:
            yield path + child.tag, (child.text or "").strip()


@pytest.mark.parametrize("name", CAPTURES)
def test_a_real_machines_readings_give_its_xml(machine, name):
    capture = XmlCapture(machine, name)
    capture.show(details(capture.element) | capture.gpu(), capture.processes())
    text = machine.run("smi", "-q", "-x").stdout
    log = ElementTree.fromstring(text)
    ours, theirs = list(leaves(log.find("gpu"))), list(leaves(capture.element))
    our_paths, their_paths = dict(ours), dict(theirs)

    assert [
        path for path in their_paths if COLLECTED.fullmatch(path) and path not in our_paths
    ] == []
    shared = {
        path for path in our_paths if path in their_paths and not re.fullmatch(DIFFERENT, path)
    }
    assert len(shared) > 20
    assert [leaf for leaf in ours if leaf[0] in shared] == [x for x in theirs if x[0] in shared]
    if capture.doctype:  # the others were trimmed
        assert capture.doctype in text
        assert log.find("gpu").attrib == capture.element.attrib
    if int(capture.versions()[0].split(".")[0]) >= 535:
        assert our_paths.keys() <= their_paths.keys()


def test_the_layout_is_nvidias(machine):
    assert re.fullmatch(
        r'<\?xml version="1.0" \?>\n<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">\n'
        r"<nvidia_smi_log>\n\t<timestamp>.*\n\t<driver_version>580.95.05</driver_version>\n"
        r'.*\n\t<attached_gpus>1</attached_gpus>\n\t<gpu id="00000000:10:00.0">\n'
        r"(\t\t.*\n)*\t\t<processes>\n\t\t</processes>\n\t</gpu>\n\n</nvidia_smi_log>\n",
        machine.run("smi", "-x", "-a").stdout,
    )


def test_names_stay_text(machine):
    name = """</name><a b="c">&amp; ]]> 'ü'"""
    process = machine.process(name.replace(" ", "_").encode() + "\x01\uffff".encode() + b"\xff")
    machine.show(h100(name=name, processes=[uses(process)]))
    gpu = ElementTree.fromstring(machine.run("smi", "-q", "-x").stdout).find("gpu")
    assert gpu.findtext("product_name") == name
    assert gpu.findtext(".//process_name") == name.replace(" ", "_") + 3 * "\ufffd"


def test_trouble_leaves_the_xml_whole(machine):
    unlisted = h100(faults={"nvmlDeviceGetComputeRunningProcesses": 999})
    machine.show(h100(faults={"*": 15}), unlisted, h100(faults={"nvmlDeviceGetRemappedRows": 16}))
    lost, blind, broken = ElementTree.fromstring(machine.run("smi", "-q", "-x", code=15).stdout)[4:]
    assert lost.findtext("temperature/gpu_temp") == "GPU is lost"
    assert blind.findtext("processes") == "N/A"
    assert broken.findtext("remapped_rows") == "GPU requires reset"


def test_each_count_of_errors_has_its_place(machine):
    machine.show(
        h100(
            ecc_corrected=11, ecc_corrected_sram=1, ecc_corrected_lifetime=22,
            ecc_corrected_lifetime_sram=2, ecc_uncorrected=37, ecc_uncorrected_sram=7,
            ecc_uncorrected_lifetime=51, ecc_uncorrected_lifetime_sram=11, sram_kinds=[3, 4, 5, 6],
            sram_threshold_exceeded=1, repair_pending=[0, 1], memory_unrepairable=0,
            retired_corrected=8, retired_uncorrected=9, retirement_pending=1,
            remapped_rows=[12, 13, 1, 0], spare_rows=[14, 15, 16, 17, 18], capture_stats=[1, 2, 3],
            module_power_average_watts=400, module_power_instant_watts=410, fabric=[2, 0],
        )
    )  # fmt: skip
    gpu = ElementTree.fromstring(machine.run("smi", "-q", "-x").stdout).find("gpu")

    def texts(tag):
        return " ".join(text.removesuffix(" bank(s)") for _, text in leaves(gpu.find(tag)))

    assert texts("ecc_errors") == "1 3 4 10 30 2 5 6 20 40 Yes No Yes No"
    assert texts("retired_pages") == "8 9 Yes Yes"
    assert texts("remapped_rows") == "12 13 Yes No 14 15 16 17 18"
    assert texts("fbc_stats") == "1 2 3"
    assert texts("fabric") == "In Progress N/A"
    assert " 400.00 W 410.00 W " in texts("module_power_readings")


@pytest.mark.parametrize(("driver", "power"), [("515.105.01", 7250), ("580.95.05", None)])
def test_netdatas_collector_through_the_link(machine, driver, power):
    """Debian's release of it knows the power only by its name before 530, as with nvidia-smi."""
    plugin = UNPACKED / "lib/netdata/plugins.d/python.d.plugin"
    if not plugin.exists():
        pytest.skip("Netdata's collectors are missing; 'make deps' unpacks Debian's")
    process = machine.process()
    gpu = h100(util=87, fan=30, memory_used_mib=2048, processes=[uses(process, 2040)])
    machine.show(gpu, driver=driver)
    (machine.folder / "nvidia-smi").symlink_to(machine.program)
    (machine.folder / "python.d.conf").write_text("nvidia_smi: yes\n")
    folders = ["USER_CONFIG", "STOCK_CONFIG", "LIB", "LOCK"]
    env = {f"NETDATA_{name}_DIR": str(machine.folder) for name in folders}
    env |= machine.env | {"PATH": f"{machine.folder}:{machine.env['PATH']}", "DO_NOT_TRACK": "1"}
    command = [*loopback(machine), sys.executable, "-B", plugin, "1", "nvidia_smi"]
    output = machine.folder / "collected"
    with output.open("w") as file:
        machine.start(command, env, stdout=file, stderr=subprocess.STDOUT)

    def has_collected(util):
        return f"SET 'gpu0_gpu_util' = {util}\n" in output.read_text()

    until(lambda: has_collected(87), output.read_text)
    machine.show(gpu | {"util": 12}, driver=driver)
    until(lambda: has_collected(12), output.read_text)
    values = dict(re.findall(r"SET 'gpu0_(\w+)' = (\d+)", output.read_text()))
    expected = {"fan_speed": 30, "fb_memory_used": 2048, "gpu_temp": 41, "sm_clock": 1980}
    expected |= {"rx_util": 6000, f"process_mem_{process.pid}": 2040, "power_draw": power}
    assert {key: int(values[key]) if key in values else None for key in expected} == expected
