"""What the driver's pids mean inside a container."""

import sys

import pytest
from fake_proc import FakeProc
from harness import MIB, h100, unshare, uses


def test_a_host_pid_never_borrows_a_local_name(machine):
    """nvtop#149, in a real PID namespace, where warptop itself is pid 1."""
    machine.show(h100(processes=[uses(1, 4242, sm=30)]))
    container = unshare("-pf", "--mount-proc")
    [row] = machine.ps(prefix=container)
    assert (row["gpu_memory_bytes"], row["sm_percent"], row["resolved"]) == (4242 * MIB, 30, False)
    assert [row[key] for key in ("name", "user", "command", "ppid", "start_time")] == [None] * 5
    assert "--pid=host" in row["unresolved_reason"]
    assert "--pid=host" in machine.run("ps", prefix=container).stderr
    assert machine.ps("-p", 1, prefix=container) == []


def test_the_hosts_proc_resolves_them(machine):
    process = machine.process("python", "outside.py")
    machine.show(h100(processes=[uses(process)]))
    host_proc = machine.folder / "host-proc"
    host_proc.mkdir()
    mounts = f'mount --rbind /proc {host_proc} && mount -t proc proc /proc && exec "$@"'
    container = [*unshare("-mpf"), "sh", "-c", mounts, "sh"]
    [row] = machine.ps(prefix=container, env={"WARPTOP_PROC_ROOT": str(host_proc)})
    assert (row["resolved"], row["command"]) == (True, "python outside.py")


def test_a_real_thread_id_leads_to_its_process(machine):
    code = """
import threading
thread = threading.Thread(target=time.sleep, args=[600], daemon=True)
thread.start()
print(thread.native_id)"""
    process, thread = machine.python(code)
    machine.show(
        h100(processes=[uses(thread, 800, sm=35, sample_pid=process.pid), uses(process, 800, sm=0)])
    )
    [row] = machine.ps()
    assert (row["pid"], row["gpu_memory_bytes"], row["sm_percent"]) == (process.pid, 800 * MIB, 35)
    assert row["command"].startswith(sys.executable)


@pytest.mark.parametrize(
    ("version", "is_open", "listed", "expected"),
    [
        ("580.95.05", False, uses(324, 500), (324, False, 500 * MIB, 50)),
        ("535.104.12", True, uses(324, 500), (324, False, 500 * MIB, 50)),
        (
            "560.35.03",
            True,
            uses(324, 0, sample_pid=645400),
            (323, True, None, None),
        ),  # HAMi-core#112
        ("550.54.14", True, uses(323, 0, sample_pid=645400), (323, True, None, None)),
        ("565.57.01", True, uses(324, 500, sample_pid=323), (323, True, 500 * MIB, None)),
        ("570.86.15", True, uses(324, 500), (323, True, 500 * MIB, 50)),
        ("580.95.05", True, uses(323, 500), (323, True, 500 * MIB, 50)),
    ],
)
def test_each_kernel_module(machine, version, is_open, listed, expected):
    proc = FakeProc(machine, container=True)
    proc.module(version, is_open)
    proc.add(323)
    proc.add(324, tgid=323)
    machine.show(h100(util=50, processes=[listed]), driver=version)
    [row] = machine.ps()
    assert (row["pid"], row["resolved"], row["gpu_memory_bytes"], row["sm_percent"]) == expected


def test_a_container_cannot_know_that_a_process_is_alone(machine):
    proc = FakeProc(machine, container=True)
    proc.module("580.95.05")
    machine.show(
        h100(util=90, processes=[uses(proc.add(9))], faults={"nvmlDeviceGetProcessUtilization": 3})
    )
    assert machine.ps()[0]["sm_percent"] is None


def test_a_thread_that_ends_still_leads_to_its_process(machine):
    proc = FakeProc(machine)
    proc.add(323)
    machine.show(h100(processes=[uses(proc.add(324, tgid=323))]))
    stream = machine.stream()
    stream.next()
    (proc.root / "324").rename(proc.root / "gone")
    assert [stream.next()["processes"][0]["pid"] for _ in range(4)] == [323] * 4


def test_wsl_lists_local_pids(machine):
    process = machine.process()
    FakeProc(machine, container=True).write(
        "sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n"
    )
    machine.show(
        h100(
            util=90, processes=[uses(process, None)], faults={"nvmlDeviceGetProcessUtilization": 3}
        )
    )
    [row] = machine.ps()
    assert (row["command"], row["gpu_memory_bytes"], row["sm_percent"]) == (
        "python train.py",
        None,
        None,
    )


def test_a_proc_root_that_is_not_there(machine):
    result = machine.run("status", env={"WARPTOP_PROC_ROOT": "/no/such/folder"}, code=1)
    assert "WARPTOP_PROC_ROOT" in result.stderr


@pytest.mark.parametrize("kind", ["G", "CG"])
def test_wslgs_xwayland_borrows_no_local_name(machine, kind):
    """nvitop#49. Pid 23 is WSLg's; here it is another process, and 31 is nothing."""
    proc = FakeProc(machine)
    proc.write("sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
    proc.link(f"{proc.add(23, 'plan9')}/fd/3", "/dev/null")
    proc.link(f"{proc.add(900, 'glxgears')}/fd/3", "/dev/dxg")
    machine.show(h100(processes=[uses(pid, None, sm=0, type=kind) for pid in (23, 31, 900)]))
    rows = {row["pid"]: row for row in machine.ps()}
    assert {pid: row["name"] for pid, row in rows.items()} == {23: None, 31: None, 900: "glxgears"}
    for reason in (rows[23]["unresolved_reason"], rows[31]["unresolved_reason"]):
        assert ("WSLg's Xwayland" in reason, "hidepid" in reason) == (True, False)


@pytest.mark.parametrize("release", ["4.4.0", "4.19.0-gvisor"])
@pytest.mark.parametrize("container", [False, True])
def test_gvisor_gets_no_advice_that_cannot_help(machine, release, container):
    proc = FakeProc(machine, container)
    proc.write("version", f"Linux version {release} #1 SMP Sun Jan 10 15:06:54 PST 2016\n")
    machine.show(h100(processes=[uses(proc.add(1, "dumb-init"), 4000)]))
    [row] = machine.ps()
    assert (row["resolved"], row["name"], row["gpu_memory_bytes"]) == (False, None, 4000 * MIB)
    for command in ("status", "doctor"):
        text = machine.run(command).stdout
        assert ("gVisor hides per-process figures" in text, "--pid=host" in text) == (True, False)


def test_nor_does_a_program_of_another_distribution(machine):
    proc = FakeProc(machine)
    proc.write("sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n")
    proc.link(f"{proc.add(800, 'vim')}/fd/3", "/dev/null")
    proc.link(f"{proc.add(900, 'python')}/fd/3", "/dev/dxg")
    machine.show(h100(processes=[uses(800, None), uses(900, None)]))
    setup = 'mount -t tmpfs none /dev && touch /dev/null /dev/dxg && exec "$@"'
    rows = machine.ps(prefix=[*unshare("-m"), "sh", "-c", setup, "sh"])
    assert {row["pid"]: row["name"] for row in rows} == {800: None, 900: "python"}
