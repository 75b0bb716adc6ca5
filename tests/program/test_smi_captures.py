"""Given a capture's readings, `warptop smi` prints the capture's bytes."""

import re

import captures
import pytest
from captures import Capture, blocks, details_of_log, known, number, readings_of_log, timeless
from fake_proc import FakeProc
from harness import ROOT

# The lines of a plain -q that the docs list as left out, with all that stands under them.
LEFT_OUT = (
    "Addressing Mode|GPU PDI|MultiGPU Board|Board ID|(GPU|FRU) Part Number|Platform Info|Inforom .*"
    "|GPU Operation Mode|GPU C2C Mode|Host VGPU Mode|vGPU Heterogeneous Mode|IBMNPU|Host Max"
    "|Bridge Chip|Replay Number Rollovers|Atomic Caps .*|Sparse Operation Mode|DRAM Encryption Mode"
    "|Aggregate Uncorrectable SRAM Sources|Power Smoothing|Workload Power Profiles|EDPp Multiplier"
    "|CliqueId|ClusterUUID|Health|Capabilities"
)
SECTIONS = {
    "ECC": ["ECC Mode", "ECC Errors"],
    "PERFORMANCE": ["Performance State", "Clocks Event Reasons", "Clocks Event Reasons Counters"],
    "COMPUTE": ["Compute Mode"],
    "ROW_REMAPPER": ["Remapped Rows"],
}


@pytest.fixture(params=[(name, state) for name in captures.NAMES for state in ["idle", "load"]])
def capture(machine, request):
    return Capture(machine, *request.param)


def smi(machine, *arguments, **options):
    return timeless(machine.run("smi", *arguments, **options).stdout)


def documented_as_unread():
    """A pattern for the fields that the docs say are not read."""
    section = (ROOT / "docs/nvidia-smi.md").read_text().partition("### Fields that are not read")[2]
    names = re.findall(r"`([\w.*]+)`", section.partition("\n#")[0])
    return "|".join(re.escape(name).replace(r"\*", ".*") for name in names)


def test_list_and_version(machine, capture):
    capture.show(capture.gpu())
    assert smi(machine, "-L") == capture.output("list (-L)")
    assert smi(machine, "--version") == capture.output("version")


def test_the_table(machine, capture):
    table = capture.output("nvidia-smi (default table)")
    cells = re.search(r"(\d+)C +(P\d+) +(\d+)W / +\d+W \| +(\d+)MiB / +\d+MiB \| +(\S+)", table)
    keys = ["temperature", "pstate", "power_watts", "memory_used_mib", "util"]
    readings = known(dict(zip(keys, map(number, cells.groups()), strict=True)))
    capture.show(capture.gpu() | readings, capture.processes()[::-1])
    assert smi(machine) == timeless(table)


def test_every_field_of_query_gpu(machine, capture):
    capture.show(capture.gpu())
    header, row = smi(machine, *capture.arguments("query-gpu (")).splitlines()
    assert header == capture.output("query-gpu (").splitlines()[0]
    unread = documented_as_unread()
    assert dict(zip(capture.fields, row.split(", "), strict=True)) == {
        name: "[N/A]" if re.fullmatch(unread, name) else timeless(value)
        for name, value in capture.fields.items()
    }


@pytest.mark.parametrize("name", captures.NAMES)
@pytest.mark.parametrize("subject", ["gpu", "compute-apps"])
def test_every_alias(machine, name, subject):
    def names_in(text):
        lines = re.findall(r'^"[\w.]+"(?: or "[\w.]+")*$', text, re.M)
        return {tuple(dict.fromkeys(re.findall(r'"(.*?)"', line))) for line in lines}

    theirs = names_in(Capture(machine, name, "idle").output(f"help-query-{subject}"))
    assert len(theirs) >= 8
    assert theirs <= names_in(smi(machine, f"--help-query-{subject}"))
    fields = ",".join(names[-1] for names in theirs)
    header = smi(machine, f"--query-{subject}={fields}", "--format=csv").splitlines()[0]
    assert [title.split()[0] for title in header.split(", ")] == [names[0] for names in theirs]


def test_query_compute_apps(machine, capture):
    expected = capture.output("query-compute-apps")
    in_drivers_order = sorted(capture.processes(), key=lambda p: expected.find(f", {p['pid']},"))
    capture.show(capture.gpu(), in_drivers_order)
    assert smi(machine, *capture.arguments("query-compute-apps")) == timeless(expected)


def logged(capture):
    gpu = capture.gpu() | readings_of_log(capture.log) | details_of_log(capture.log)
    capture.show(gpu, capture.processes())
    left_out = rf"(?m)^( +)({LEFT_OUT})( *:.*)?\n(\1 .*\n)*"
    return timeless(re.sub(left_out, "", capture.log))


def test_the_log(machine, capture):
    expected = logged(capture) + "\n"
    assert smi(machine, "-q") == expected
    assert smi(machine, "-a") == expected


def test_the_sections_of_the_log(machine, capture):
    log = logged(capture)
    for section, titles in SECTIONS.items():
        body = "".join(text for title, text in blocks(log) if title in titles)
        expected = log.partition("    Product Name")[0] + body + "\n"
        assert smi(machine, "-q", "-d", section) == expected


def test_dmon(machine, capture):
    keys = "power_watts temperature memory_temperature util memory_bus encoder decoder jpeg "
    keys += "optical_flow memory_clock sm_clock"
    titles, units, *rows = capture.output("dmon").splitlines(keepends=True)
    for row in set(rows):
        readings = dict(zip(keys.split(), map(number, row.split()[1:]), strict=True))
        capture.show(known(capture.gpu() | readings))
        assert smi(machine, "dmon", "-c", 1) == titles + units + row


def test_pmon(machine, capture):
    titles, units, *rows = capture.output("pmon").splitlines(keepends=True)
    processes = capture.processes()
    size = max(len(processes), 1)
    for sample in {tuple(rows[start : start + size]) for start in range(0, len(rows), size)}:
        for process, row in zip(processes, sample, strict=False):
            figures = [number(cell) or 0 for cell in row.split()[3:7]]
            process |= dict(zip(["sm", "memory_bus", "encoder", "decoder"], figures, strict=True))
        capture.show(capture.gpu(), processes)

        # NVML gives 0 both for an idle engine and for one that is under 1% busy.
        expected = "".join(sample).replace("C      0      0", "C      -      -")
        expected = expected.replace("-      0      -", "-      -      -")
        assert smi(machine, "pmon", "-c", 1) == titles + units + expected


@pytest.fixture
def layouts(machine):
    """The sections of release 535's layouts, with the machine that they were printed on."""
    parts = re.split(r"^######## (.*)\n", captures.read("layouts-535.txt"), flags=re.M)
    proc = FakeProc(machine)
    common = {
        "pstate": 0, "encoder": 0, "decoder": 0, "memory_clock": 2619, "bar1_used_mib": 2,
        "bar1_total_mib": 131072, "pcie_rx_kb": 6e6, "pcie_tx_kb": 7e5, "memory_total_mib": 81559,
    }  # fmt: skip
    first = common | readings_of_log(parts[2::2][7] + parts[2::2][8]) | {
        "name": "NVIDIA H100 80GB HBM3", "uuid": "GPU-a0000000-1111-2222-3333-444455556666",
        "serial": "0000000000000", "faults": {"nvmlDeviceGetProcessUtilization": 3},
        "samples": {"util": [100], "memory_bus": [10], "encoder": [0], "decoder": [0],
                    "power_milliwatts": [629000]},
        "processes": [{"pid": proc.add(30597, "python a.py"), "memory_mib": 15690},
                      {"pid": proc.add(30598, "./align"), "memory_mib": 2566}],
    }  # fmt: skip
    second = common | {
        "name": "NVIDIA GeForce RTX 4090", "uuid": "GPU-a0010000-1111-2222-3333-444455556666",
        "serial": "0000000000001", "power_watts": 21, "temperature": 40, "memory_temperature": 42,
        "util": 3, "memory_bus": 1, "sm_clock": 210, "memory_used_mib": 310, "fan": 30,
    }  # fmt: skip

    def show(**settings):
        machine.show(first, second, driver="535.309.01", cuda_version=12020, **settings)

    return list(zip(parts[1::2], parts[2::2], strict=True)), show


def test_the_layouts_messages_and_exit_codes_of_535(machine, layouts):
    sections, show = layouts
    failures = {"with no driver loaded:": 9, "with driver and library differ:": 18}
    show()
    compared = 0
    for title, expected in sections:
        if title in failures:
            show(faults={"nvmlInit": failures[title]})
            continue
        command, code = re.fullmatch(r"nvidia-smi (.*?) +\(exit (\d+)\)", title).groups()
        module = dict(blocks(expected)).get("Module Power Readings", "")  # its limit is not read
        expected = expected.replace(module, module.replace("700.00 W", "N/A"))
        assert smi(machine, *command.split(), code=int(code)) == timeless(expected), command
        compared += 1
    assert compared == 18
