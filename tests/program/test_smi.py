"""nvidia-smi's flags, on scenes of our own."""

import json
import re
import signal
import subprocess
import sys
import time
import unicodedata
from datetime import datetime

import pytest
from captures import timeless
from fake_proc import FakeProc
from harness import PATIENCE, h100, until, uses

PLAIN = "--format=csv,noheader,nounits"
PYTHON = "/opt/conda/envs/a-long-name-for-it/bin/python3"


@pytest.fixture
def pair(machine):
    proc = FakeProc(machine)
    rank = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0, "SLURM_PROCID": 3, "SLURM_NTASKS": 4}
    proc.add(12, f"{PYTHON} train.py", env=rank)
    proc.add(11, "/usr/bin/Xorg :0")
    busy = h100(
        util=87, memory_bus=30, power_watts=412.987, memory_used_mib=2048.25, serial="1650",
        ecc_mode=[1, 1], display_active=0, throttle=0x44,
        processes=[uses(12, 2040.5, sm=80), uses(11, 4, sm=0, type="G")],
    )  # fmt: skip
    desktop = h100(name="NVIDIA GeForce RTX 4070 Ti SUPER", fan=30, ecc_mode=[0, 0], compute_mode=3)
    machine.gpus = [busy, desktop | {"uuid": "GPU-d35c70b", "serial": "1650522003820"}]
    machine.show(*machine.gpus)
    return machine


def query(machine, fields, *more, **options):
    return machine.run("smi", f"--query-gpu={fields}", PLAIN, *more, **options).stdout


def link(machine, name):
    folder = machine.folder / "bin"
    folder.mkdir()
    (folder / name).symlink_to(machine.program)
    return machine.env | {"PATH": f"{folder}:{machine.env['PATH']}"}


def test_the_table_of_an_older_driver(pair):
    pair.show(*pair.gpus, driver="535.104.05", cuda_version=12020)
    assert [line.rstrip() for line in timeless(pair.run("smi").stdout).splitlines()] == """\
<time>
+---------------------------------------------------------------------------------------+
| NVIDIA-SMI 535.104.05             Driver Version: 535.104.05   CUDA Version: 12.2     |
|-----------------------------------------+----------------------+----------------------+
| GPU  Name                 Persistence-M | Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp   Perf          Pwr:Usage/Cap |         Memory-Usage | GPU-Util  Compute M. |
|                                         |                      |               MIG M. |
|=========================================+======================+======================|
|   0  NVIDIA H100 80GB HBM3          On  | 00000000:10:00.0 Off |                    0 |
| N/A   41C    P0             412W / 700W |   2049MiB / 81559MiB |     87%      Default |
|                                         |                      |             Disabled |
+-----------------------------------------+----------------------+----------------------+
|   1  NVIDIA GeForce RTX 4070 ...    On  | 00000000:11:00.0 N/A |                  Off |
| 30%   41C    P0              72W / 700W |      0MiB / 81559MiB |      0%   E. Process |
|                                         |                      |             Disabled |
+-----------------------------------------+----------------------+----------------------+

+---------------------------------------------------------------------------------------+
| Processes:                                                                            |
|  GPU   GI   CI        PID   Type   Process name                            GPU Memory |
|        ID   ID                                                             Usage      |
|=======================================================================================|
|    0   N/A  N/A        11      G   /usr/bin/Xorg                                 4MiB |
|    0   N/A  N/A        12      C   ...envs/a-long-name-for-it/bin/python3     2040MiB |
+---------------------------------------------------------------------------------------+
""".splitlines()  # fmt: skip


@pytest.mark.parametrize(("driver", "width"), [("470.82", 89), ("580.95.05", 91), ("610.1", 91)])
def test_the_table_keeps_its_shape(machine, driver, width):
    instance = {"profile": "1g.10gb", "memory_total_mib": 9984, "processes": [uses(999999, None)]}
    machine.show(
        h100(mig=[None, instance]),
        h100(faults={"*": 15}),
        {"name": "Grafikkarte für Übungen, mit langem Namen"},
        driver=driver,
    )
    lines = machine.run("smi", code=15).stdout.splitlines()[1:]
    assert {len(line) for line in lines if line} == {width}
    assert re.search(r"\|  0    2   0   1  \| +0MiB /  9984MiB", "\n".join(lines))
    assert "|  The processes of GPU 1 cannot be listed" in "\n".join(lines)


def test_units_rounding_and_aliases(pair):
    fields = "gpu_name,memory.used,POWER.DRAW,fan.speed,clocks.sm,clocks_throttle_reasons.active"
    assert pair.run("smi", "--query-gpu", fields, "--format", "csv", "-i0").stdout == (
        "name, memory.used [MiB], power.draw [W], fan.speed [%], clocks.current.sm [MHz], "
        "clocks_event_reasons.active\n"
        "NVIDIA H100 80GB HBM3, 2049 MiB, 412.99 W, [N/A], 1980 MHz, 0x0000000000000044\n"
    )


@pytest.mark.parametrize(
    ("bit", "reason"),
    [(0x1, "gpu_idle"), (0x2, "applications_clocks_setting"), (0x4, "sw_power_cap"),
     (0x8, "hw_slowdown"), (0x10, "sync_boost"), (0x20, "sw_thermal_slowdown"),
     (0x40, "hw_thermal_slowdown"), (0x80, "hw_power_brake_slowdown")],
)  # fmt: skip
def test_each_clock_event_reason(machine, bit, reason):
    machine.show(h100(throttle=bit), h100(throttle=0xFF ^ bit), h100(throttle=None))
    assert query(machine, f"clocks_event_reasons.{reason}") == "Active\nNot Active\n[N/A]\n"


@pytest.mark.parametrize(
    ("driver", "expected"),
    [
        ("550.54.15", "Enabled, 1410, Enabled, 1500000, [N/A]"),
        ("590.48.01", 3 * "[Requested functionality has been deprecated], " + "1500000, 2"),
    ],
)  # fmt: skip
def test_fields_that_depend_on_the_release(machine, driver, expected):
    gpu = h100(display_attached=1, graphics_clock_set=1410, power_management=1)
    machine.show(gpu | {"power_cap_seconds": 1.5, "hw_thermal_seconds": 2e-6}, driver=driver)
    fields = "display_mode,clocks.applications.gr,power.management,"
    fields += "clocks_event_reasons_counters.sw_power_cap,"
    fields += "clocks_event_reasons_counters.hw_thermal_slowdown"
    assert query(machine, fields) == expected + "\n"


def test_a_denied_reading_and_a_forbidden_gpu(machine):
    machine.show(h100(faults={"*": 4}), h100(faults={"nvmlDeviceGetMemoryInfo": 4}))
    assert query(machine, "index,count,memory.used") == "1, 1, [Insufficient Permissions]\n"


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (["-i", "1"], "1, 2\n"),
        (["--id=1,0"], "1, 2\n0, 2\n"),
        (["-g", "GPU-d35c70b,0"], "1, 2\n0, 2\n"),
        (["--id", "00000000:11:00.0"], "1, 2\n"),
        (["-i", "0000:10:00.0"], "0, 2\n"),
        (["-i", "1650522003820,0"], "1, 2\n0, 2\n"),
    ],
)
def test_choosing_gpus(pair, choice, expected):
    assert query(pair, "index,count", *choice) == expected


def test_our_own_columns_beside_nvidias(pair):
    fields = "pid,name,used_memory,sm_percent,user,job_id,rank,task"
    assert pair.run("smi", f"--query-compute-apps={fields}", "--format=csv").stdout == (
        "pid, process_name, used_gpu_memory [MiB], sm_percent, user, job_id, rank, task\n"
        f"12, {PYTHON}, 2040 MiB, 80, root, slurm:77, 3, [N/A]\n"
    )
    assert query(pair, "index,state,throttle_reasons", "-i", 0) == "0, ok, power_cap hw_thermal\n"


def test_the_drivers_samples(machine):
    machine.show(h100(samples={"power_milliwatts": [100000, 250500, 130000]}))
    text = re.sub(" +", " ", machine.run("smi", "-q", "-d", "power").stdout)
    assert (
        " Power Samples\n Duration : 0.40 sec\n Number of Samples : 3\n"
        " Max : 250.50 W\n Min : 100.00 W\n Avg : 160.17 W\n"
    ) in text
    assert "Temperature" not in text
    assert "Samples" not in machine.run("smi", "-q").stdout


def test_dmon(machine):
    always = {"per_second": 2, "since": time.time()}
    traffic = {"pcie_rx_kb": 6_000_000, "pcie_tx_kb": 700_000}
    machine.show(
        h100(power_cap_seconds=always, sw_thermal_seconds=5, ecc_corrected=7, pcie_replays=9)
        | traffic,
        h100(power_cap_seconds=5, sw_thermal_seconds=always, pcie_rx_kb=12_345_000, pcie_tx_kb=999),
    )
    assert timeless(machine.run("dmon", "-s", "vetv", "-c", 2, "-d", 0.1, "-o", "T").stdout) == (
        "#Time        gpu  pviol  tviol  sbecc  dbecc    pci  rxpci  txpci \n"
        "#HH:MM:SS    Idx      %   bool   errs   errs   errs   MB/s   MB/s \n"
    ) + 2 * (
        " <time>      0    100      0      7      0      9   6000    700 \n"
        " <time>      1      0      1      -      0      -  12345      0 \n"
    )


PMON = """\
# gpu         pid   type     sm    mem    enc    dec    jpg    ofa     fb   ccpm    command
# Idx           #    C/G      %      %      %      %      %      %     MB     MB    name
    0         11     G      -      -      -      -      -      -      4      0    Xorg
    0         12     C     80      0      -      -      -      -   2040      0    python3
    1          -     -      -      -      -      -      -      -      -      -    -
"""


def test_pmon(pair):
    assert [
        line.rstrip() for line in pair.run("pmon", "-s", "um", "-c", 1).stdout.splitlines()
    ] == PMON.splitlines()


@pytest.mark.parametrize(
    ("command", "header_lines"),
    [
        (["smi", "--query-gpu=index", "--format=csv", "-lms", "50"], 1),
        (["smi", "--query-gpu=index", PLAIN, "--loop=0.05"], 0),
        (["dmon", "-d", "0.05"], 2),
        (["pmon", "-d", "0.05"], 2),
    ],
)
def test_a_loop_flushes_its_file_and_starts_the_driver_once(machine, command, header_lines):
    log = machine.folder / "out.log"
    log.write_text("old\n")
    process = machine.start([machine.program, *command, "-f", log], machine.env)
    until(lambda: len(log.read_text().splitlines()) >= 6)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 0
    assert {line.split()[0] for line in log.read_text().splitlines()[header_lines:]} == {"0"}
    assert len(machine.calls("nvmlInit")) == 1


def test_a_loop_reads_everything_afresh(machine):
    command = [machine.program, "smi", "--query-gpu=temperature.gpu", PLAIN, "-lms", "20"]
    process = machine.start(command, machine.env, stdout=subprocess.PIPE)
    rows = [process.stdout.readline() for _ in range(5)]
    assert len(machine.calls("nvmlDeviceGetCurrPcieLinkWidth")) >= len(rows)
    machine.show(h100(temperature=77))
    until(lambda: process.stdout.readline() == b"77\n")


@pytest.mark.parametrize("command", [f"smi --query-gpu=memory.used {PLAIN}", "dmon -c 1"])
def test_figures_of_gpus_cost_no_process_lists(pair, command):
    assert pair.run(*command.split()).stdout
    assert [name for name, _ in pair.calls() if "Process" in name or "Serial" in name] == []
    assert query(pair, "compute_process_count") == "1\n0\n"


def test_a_mig_instance_chooses_its_gpu(machine):
    machine.show(h100(), h100(mig=[{"uuid": "MIG-a1", "memory_total_mib": 9984}]))
    assert query(machine, "index,mig.mode.current", "-i", "MIG-a1") == "1, Enabled\n"


def test_timestamps_are_local(machine):
    before = time.time()
    text = query(machine, "timestamp", env={"TZ": "AAA-5"}).strip()
    assert before - 0.001 <= datetime.strptime(text + "+0500", "%Y/%m/%d %H:%M:%S.%f%z").timestamp()
    assert datetime.strptime(text + "+0500", "%Y/%m/%d %H:%M:%S.%f%z").timestamp() <= time.time()


def test_a_hung_gpu_does_not_hang_the_command(machine):
    machine.show(h100(faults={"nvmlDeviceGetUtilizationRates": "hang"}), h100(util=9))
    result = machine.run("smi", "--query-gpu=index,utilization.gpu", PLAIN, "--timeout=2", code=255)
    assert result.stdout == "0, [N/A]\n1, 9\n"
    assert "GPU 0 is not answering" in result.stderr


def test_a_driver_that_never_starts(machine):
    machine.show(h100(), faults={"nvmlInit": "hang"})
    result = machine.run("smi", "-L", "--timeout", 0.3, code=255)
    assert result.stdout == "Failed to initialize NVML: Unknown Error\n"


def test_a_lost_gpu(machine):
    machine.show(h100(), h100(faults={"nvmlDeviceGetMemoryInfo": 15}))
    assert query(machine, "index,memory.used", code=15) == "0, 0\n1, [GPU is lost]\n"
    assert query(machine, "index,memory.used", "-i", 0) == "0, 0\n"


@pytest.mark.parametrize(
    ("nvml_code", "code", "words"),
    [(4, 4, "Insufficient"), (9, 9, "has failed"), (17, 17, "blocked"), (999, 255, "Unknown Error"),
     (18, 18, "mismatch\nNVML library version: 580.95\n"), (28, 6, "No devices were found\n")],
)  # fmt: skip
def test_a_driver_that_fails(machine, nvml_code, code, words):
    machine.show(h100(), faults={"nvmlInit": nvml_code})
    result = machine.run("smi", code=code)
    assert words in result.stdout
    assert result.stderr.startswith("warptop: ")


def test_no_library_and_no_gpu(machine):
    assert "libnvidia-ml" in machine.run("smi", env={"WARPTOP_NVML": "/no/such.so"}, code=12).stdout
    machine.show()
    assert machine.run("dmon", code=6).stdout == "No devices were found\n"


@pytest.mark.parametrize(
    ("command", "code", "named"),
    [
        ("smi --bogus", 255, "--bogus"), ("smi -i 5", 6, "No devices"), ("smi -i", 2, "-i"),
        ("smi --query-gpu=bogus --format=csv", 2, '"bogus"'), ("smi -i ,", 2, "-i"),
        ("smi --query-gpu=name", 2, "--format="), ("smi --query-gpu=, --format=csv", 2, "fields"),
        ("smi --query-gpu=name --format=noheader", 2, "csv"), ("smi --format=xml", 2, "xml"),
        ("smi -L -q", 2, "combination"), ("smi -d POWER", 2, "combination"), ("smi -L1", 2, "-L"),
        ("smi -x", 2, "combination"), ("smi -q -x -d ECC", 2, "combination"),
        ("smi -q -d HEAT", 2, "HEAT"), ("smi -l 0", 2, "-l"), ("smi -lms 1e3", 2, "1e3"),
        ("dmon -s x", 2, "pucvmet"), ("pmon -s p", 2, "um"), ("dmon -c 0", 2, "-c"),
        ("pmon -o X", 2, "-o"), ("dmon -d soon", 2, "soon"),
    ],
)  # fmt: skip
def test_wrong_usage(machine, command, code, named):
    assert named in machine.run(*command.split(), code=code).stdout


@pytest.mark.parametrize(("driver", "flags"), [("535.104.05", "1, 0"), ("580.95.05", "Yes, No")])
def test_remapped_rows(machine, driver, flags):
    machine.show(h100(remapped_rows=[3, 2, 1, 0]), h100(), driver=driver)
    parts = ["correctable", "uncorrectable", "pending", "failure"]
    fields = ["gpu_bus_id", *(f"remapped_rows.{part}" for part in parts)]
    assert machine.run("smi", "--query-remapped-rows", ",".join(fields), "--format=csv").stdout == (
        f"{', '.join(fields)}\n00000000:10:00.0, 3, 2, {flags}\n00000000:11:00.0{4 * ', [N/A]'}\n"
    )
    assert '"remapped_rows.pending"' in machine.run("smi", "--help-query-remapped-rows").stdout


def test_the_log_of_a_driver_before_530(machine):
    machine.show(h100(), driver="470.82")
    text = re.sub(" +", " ", machine.run("smi", "-q", "-d", "POWER,PERFORMANCE").stdout)
    assert " Clocks Throttle Reasons\n Idle : Not Active\n" in text
    assert " Power Draw : 72.50 W\n Power Limit : N/A\n" in text
    assert " Enforced Power Limit : 700.00 W\n" in text


def test_the_need_for_a_reset_by_its_older_names(machine):
    refusing = h100(faults={"nvmlDeviceGetTemperature": 16})
    machine.show(*(h100(recovery_action=action) for action in [0, 1, 4, None]), refusing)
    assert query(
        machine, "reset_status.reset_required,reset_status.drain_and_reset_recommended"
    ) == ("No, No\nYes, No\nNo, Yes\n[N/A], [N/A]\nYes, [N/A]\n")


def test_a_range_keeps_its_order_after_a_later_gpu(machine):
    machine.show(*[h100()] * 5)
    result = machine.run("smi", "-i", "4,0-2", "--query-gpu=index", "--format=csv,noheader")
    assert result.stdout.split() == ["4", "0", "1", "2"]


def test_output_that_cannot_be_written(machine):
    assert "No space" in machine.run("smi", "-f", "/dev/full", code=255).stderr
    assert "no/such/file" in machine.run("dmon", "-f", "no/such/file", code=255).stderr
    closing = ["sh", "-c", '"$@" | head -n 1', "sh"]
    assert machine.run("dmon", "-d", 0.02, prefix=closing).stderr == ""


@pytest.mark.parametrize(
    "command",
    ["smi", "smi -L", "smi -q", "pmon -c 1", "gpustat -af",
     f"smi --query-compute-apps=name {PLAIN}"],
)  # fmt: skip
def test_control_characters_are_neutralised(machine, command):
    process = machine.process(b"a\x1b[2J\nsecond\xff\xc2\x9b")
    machine.show(h100(name_hex=b"GPU\x1b]0;x\x07\r\nsecond".hex(), processes=[uses(process)]))
    text = machine.run(*command.split()).stdout
    assert "\ufffd" in text
    assert not [c for c in text if unicodedata.category(c) == "Cc" and c != "\n"]
    assert "\nsecond" not in text


PARSERS = """
import json, setuptools, GPUtil, nvsmi
print(json.dumps([
    [[g.id, g.load, g.memoryUsed, g.memoryTotal, g.serial, g.temperature]
     for g in GPUtil.getGPUs()],
    GPUtil.getAvailable(maxLoad=0.5),
    [[g.id, g.gpu_util, g.mem_used, g.name] for g in nvsmi.get_gpus()],
    [[p.pid, p.gpu_id, p.used_memory, p.process_name] for p in nvsmi.get_gpu_processes()],
]))
"""


def test_gputil_and_nvsmi_through_the_link(pair):
    env = link(pair, "nvidia-smi")
    printed = subprocess.check_output([sys.executable, "-c", PARSERS], env=env, timeout=PATIENCE)
    assert json.loads(printed) == [
        [[0, 0.87, 2049, 81559, "1650", 41], [1, 0, 0, 81559, "1650522003820", 41]],
        [1],
        [["0", 87, 2049, "NVIDIA H100 80GB HBM3"], ["1", 0, 0, "NVIDIA GeForce RTX 4070 Ti SUPER"]],
        [[12, "0", 2040, PYTHON]],
    ]


@pytest.mark.parametrize("command", ["smi", "dmon", "pmon", "gpustat"])
def test_help_and_completions_know_the_flags(machine, command):
    text = machine.run(command, "-h").stdout
    assert text == machine.run("help", command).stdout
    assert max(map(len, text.splitlines())) <= 80
    script = machine.run("completions", "bash").stdout
    ask = f'COMP_WORDS=(warptop {command} --id); COMP_CWORD=2; _warptop; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script + ask], text=True) == "--id\n"


def test_the_links_are_not_installed(machine):
    prefix = machine.folder / "prefix"
    install = ["cmake", "--install", machine.build, "--prefix", prefix]
    subprocess.run(install, check=True, capture_output=True)
    assert [path.name for path in (prefix / "bin").iterdir()] == ["warptop"]
