"""The processes of AMD's and Intel's GPUs, from fdinfo and KFD as the kernel words them."""

import json
import os
import stat
import time

import pytest
from fake_drm import NOT_ROOT, Openings, captured, fdinfo, hide, opens
from fake_proc import FakeProc
from harness import GIB, MIB, kinds, time_of


@pytest.fixture
def proc(machine):
    return FakeProc(machine)


def rows(snapshot, *keys):
    processes = snapshot if isinstance(snapshot, list) else snapshot["processes"]
    return sorted(tuple(process[key] for key in keys) for process in processes)


def memories(machine, **options):
    return rows(machine.ps(**options), "pid", "gpu", "gpu_memory_bytes")


def test_sizes_in_each_unit_and_under_both_names(machine, drm, proc):
    card = drm.amd()
    opens(proc, proc.add(100), card, 1, memory_vram="8192 KiB", memory_gtt="90 MiB")
    opens(
        proc,
        proc.add(101),
        card,
        2,
        memory_vram="8192 KiB",
        resident_vram="9 MiB",
        total_vram="1 GiB",
    )
    opens(proc, proc.add(102), card, 3, resident_vram=5 * MIB + 1)
    assert memories(machine) == [(100, 0, 8 * MIB), (101, 0, 9 * MIB), (102, 0, 5 * MIB + 1)]


def test_the_kernels_own_example_of_xe(machine, drm, proc):
    card = drm.xe(slot="0000:03:00.0")
    opens(proc, proc.add(100), card, 3)
    proc.write("100/fdinfo/5", captured("linux-xe/fdinfo.txt").read_text())
    assert rows(machine.ps(), "gpu_memory_bytes", "type") == [(23992 * 1024, "G")]


def test_a_kernel_without_figures_still_lists_the_process(machine, drm, proc):
    opens(proc, proc.add(100), drm.amd(), 1)
    proc.write("100/fdinfo/5", "pos:\t0\nflags:\t02\n")
    snapshot = machine.status("--window", 0.3)
    assert rows(snapshot, "pid", "gpu_memory_bytes") == [(100, None)]
    assert snapshot["gpus"][0]["memory_unattributed_bytes"] is None


def test_a_client_counts_once_and_for_its_real_user(machine, drm, proc):
    """zml#645, amdgpu_top#7"""
    card = drm.amd({"mem_info_vram_used": 3 * GIB})
    compositor = {"memory_vram": "1024 MiB", "engine_gfx": "5 ns"}
    opens(proc, proc.add(1, "systemd", start=1), card, 7, **compositor)
    opens(proc, proc.add(50, "systemd-logind", start=2), card, 7, **compositor)
    for fd in [5, 6, 7]:
        opens(proc, proc.add(900, "gnome-shell", start=500), card, 7, fd, **compositor)
    opens(proc, proc.add(2000, start=600), card, 8, memory_vram="1024 MiB")
    opens(proc, 2000, card, 9, 6, memory_vram="1024 MiB")
    opens(proc, proc.add(300, ppid=2000, start=700), card, 8, memory_vram="1024 MiB")
    assert memories(machine) == [(900, 0, GIB), (2000, 0, 2 * GIB)]
    assert machine.status()["gpus"][0]["memory_unattributed_bytes"] == 0


def test_equal_client_ids_on_two_gpus_are_two_clients(machine, drm, proc):
    proc.add(100)
    for fd, card in enumerate([drm.amd(), drm.amd(), drm.xe()]):
        opens(proc, 100, card, 1, fd, resident_vram=f"{10 + fd} MiB")
    assert memories(machine) == [(100, gpu, (10 + gpu) * MIB) for gpu in range(3)]


def test_a_device_is_known_by_its_number_under_any_name(machine, drm, proc):
    card = drm.amd()
    try:
        os.mknod(machine.folder / "gpu", stat.S_IFCHR | 0o600, os.makedev(226, card.render_minor))
    except PermissionError:
        pytest.skip("only root can make a device file")
    proc.link(f"{proc.add(100)}/fd/5", machine.folder / "gpu")
    proc.write("100/fdinfo/5", fdinfo(card, 1, memory_vram="64 MiB"))
    proc.link(f"{proc.add(101)}/fd/5", "/dev/null")
    proc.write("101/fdinfo/5", fdinfo(card, 2, memory_vram="64 MiB"))
    assert memories(machine) == [(100, 0, 64 * MIB)]


def next_change(stream, key="sm_percent"):
    """The snapshot that first shows some use, and the seconds since the one before."""
    snapshot = stream.until(lambda snapshot: any(row[key] for row in snapshot["processes"]))
    return snapshot, time_of(snapshot) - time_of(stream.seen[-2])


def test_use_is_the_busiest_engines_share_of_the_time(machine, drm, proc):
    card = drm.amd()
    opens(proc, proc.add(100), card, 1, memory_vram="64 MiB", engine_gfx="1000 ns")
    stream = machine.stream(interval=1)
    assert rows(stream.next(), "sm_percent") == [(None,)]
    busy = {"engine_gfx": "100001000 ns", "engine_compute": "400000000 ns"}
    opens(proc, 100, card, 1, memory_vram="64 MiB", engine_dec="200000000 ns", **busy)
    snapshot, seconds = next_change(stream)
    (row,) = snapshot["processes"]
    assert row["sm_percent"] == pytest.approx(40 / seconds, rel=0.3)
    assert row["decoder_percent"] == pytest.approx(row["sm_percent"] / 2, abs=0.02)
    assert (row["sm_source"], row["type"], row["encoder_percent"]) == ("fdinfo", "C+G", 0)
    assert row["memory_bus_percent"] is None


def xe_times(cycles, total):
    keys = {"cycles_ccs": cycles, "total_cycles_ccs": total, "engine_capacity_ccs": 4}
    return {"driver": "xe", "resident_vram0": "64 MiB", **keys}


def test_cycles_are_divided_by_capacity_and_may_step_back(machine, drm, proc):
    card = drm.xe()
    opens(proc, proc.add(100), card, 1, **xe_times(1000, 10000))
    stream = machine.stream()
    stream.next()
    opens(proc, 100, card, 1, **xe_times(3000, 11000))
    snapshot, _ = next_change(stream)
    assert rows(snapshot, "sm_percent", "type") == [(50, "C")]
    assert [snapshot["gpus"][0][key] for key in ["util_percent", "util_source"]] == [50, "fdinfo"]

    opens(proc, 100, card, 1, **xe_times(2000, 12000))
    assert [rows(stream.next(), "sm_percent") for _ in range(4)] == [[(0,)]] * 4
    time.sleep(0.1)
    opens(proc, 100, card, 1, **xe_times(3400, 13000))
    assert rows(next_change(stream)[0], "sm_percent") == [(10,)]


def test_intels_use_is_the_time_awake_where_some_are_hidden(machine, drm, proc):
    drm.xe()
    hide(proc, 200)
    (gpu,) = machine.status("--window", 0.3, prefix=NOT_ROOT)["gpus"]
    assert (gpu["util_percent"], gpu["util_source"]) == (100, "time_awake")
    assert "time awake" in machine.run("status", "--window", 0.3, prefix=NOT_ROOT).stdout


def test_a_rocm_process_has_the_gpus_use_only_when_it_is_alone(machine, drm, proc):
    """amdgpu_top#49"""
    card = drm.mi300x({"gpu_busy_percent": 93})
    drm.computes(proc.add(100), card, 40 * GIB)
    opens(proc, 100, card, 1, memory_vram="12 KiB")
    keys = ["pid", "type", "gpu_memory_bytes", "sm_percent", "sm_source"]
    assert rows(machine.ps("--window", 0.3), *keys) == [(100, "C", 40 * GIB, 93, "device")]
    drm.computes(proc.add(101), card)
    snapshot = machine.status("--window", 0.3)
    assert rows(snapshot, "sm_percent") == [(None,), (None,)]
    assert {row["unknown"]["sm_percent"] for row in snapshot["processes"]} == {"unsupported"}


def test_a_process_that_is_read_between_two_allocations_stays_alone(machine, drm, proc):
    card = drm.mi300x({"gpu_busy_percent": 93, "mem_info_vram_used": GIB})
    drm.computes(proc.add(100), card, GIB)
    stream = machine.stream()
    for size in range(2, 8):
        drm.computes(100, card, size * GIB)
        stream.until(
            lambda snapshot, size=size: rows(snapshot, "gpu_memory_bytes") == [(size * GIB,)]
        )
        card.set({"mem_info_vram_used": size * GIB})
    assert {rows(snapshot, "sm_percent")[0] for snapshot in stream.seen} == {(93,)}


def test_memory_is_the_larger_of_fdinfo_and_kfd_and_never_their_sum(machine, drm, proc):
    card = drm.mi300x()
    for pid, in_fdinfo in [(100, "1024 MiB"), (101, "3072 MiB")]:
        drm.computes(proc.add(pid), card, 2 * GIB)
        opens(proc, pid, card, pid, memory_vram=in_fdinfo)
    assert memories(machine) == [(100, 0, 2 * GIB), (101, 0, 3 * GIB)]


def test_opening_a_gpu_is_not_using_it(machine, drm, proc):
    cards = [drm.mi300x() for _ in range(3)]
    drm.computes(proc.add(100), cards[1])
    drm.computes(proc.add(101))
    drm.computes(proc.add(102), cards[2], memory=0)  # it has a queue
    for pid in [100, 101]:
        for fd, card in enumerate(cards):
            opens(proc, pid, card, pid, fd, memory_vram="12 KiB", memory_gtt="2048 KiB")
    assert memories(machine) == [(100, 1, GIB), (102, 2, 0)]
    held = rows(machine.ps("--all"), "pid", "gpu", "type")
    assert [row for row in held if row[2] == "H"] == [(101, gpu, "H") for gpu in range(3)]


@pytest.mark.parametrize("memory", [2**64 - 4096, 193 * GIB])
def test_more_memory_than_there_is_is_unknown(machine, drm, proc, memory):
    """TheRock#1878"""
    drm.computes(proc.add(100), drm.mi300x(), memory)
    assert memories(machine) == [(100, 0, None)]


def test_a_container_finds_its_own_among_the_hosts_pids(machine, drm):
    """rocm-systems#3752"""
    proc = FakeProc(machine, container=True)
    card = drm.mi300x({"gpu_busy_percent": 50})
    drm.computes(70001, card, 2 * GIB, pasid=32771)
    drm.computes(7, card, 3 * GIB, pasid=32772)
    proc.add(7, "bash")
    for pid, pasid in [(8, 32771), (9, 5)]:
        opens(proc, proc.add(pid), card, pid, memory_vram="12 KiB", pasid=pasid)
        proc.link(f"{pid}/fd/3", "/dev/kfd")
    snapshot = machine.status()
    assert rows(snapshot, "pid", "resolved", "type", "gpu_memory_bytes", "sm_percent") == [
        (7, False, "C", 3 * GIB, None),
        (8, True, "C", 2 * GIB, None),
        (9, True, "H", None, None),
    ]
    assert snapshot["gpus"][0]["processes_state"] == "partial"
    assert "--pid=host" in snapshot["host"]["pid_notice"]


def test_a_partial_list_claims_nothing_of_what_it_lacks(machine, drm, proc):
    card = drm.amd({"mem_info_vram_used": 9 * GIB, "gpu_busy_percent": 80})
    drm.amd()
    drm.computes(proc.add(100), card)
    whole = machine.status()
    assert whole["gpus"][0]["memory_unattributed_bytes"] == 8 * GIB
    assert kinds(whole) == ["unattributed_memory"]
    assert machine.run("pick", "--vendor", "amd").stdout == "1\n"

    hide(proc, 200)
    snapshot = machine.status(prefix=NOT_ROOT)
    for gpu in snapshot["gpus"]:
        assert gpu["processes_state"] == "partial"
        assert gpu["memory_unattributed_bytes"] is gpu["compute_process_count"] is None
    assert rows(snapshot, "pid", "gpu_memory_bytes", "sm_percent") == [(100, GIB, None)]
    assert snapshot["findings"] == []
    assert (
        "GPU 0, which is 80% busy, but" in machine.run("why", "--window", 1, prefix=NOT_ROOT).stdout
    )
    assert "is partial for GPU 0, 1" in machine.run("status", prefix=NOT_ROOT).stdout
    refusal = machine.run("pick", "--vendor", "amd", prefix=NOT_ROOT, code=3).stderr
    assert "GPU 1 may be in use" in refusal
    assert (
        machine.run("pick", "--vendor", "amd", "--min-free", "10G", prefix=NOT_ROOT).stdout == "1\n"
    )


def test_partitions_have_their_own_processes_and_memory(machine, drm, proc):
    card = drm.mi300x({"current_compute_partition": "QPX", "gpu_busy_percent": 30}, partitions=4)
    drm.computes(proc.add(100), card, 5 * GIB, partition=2)
    snapshot = machine.status()
    parts = snapshot["gpus"][0]["mig"]
    assert [part["memory_used_bytes"] for part in parts] == [0, 0, 5 * GIB, 0]
    assert {(part["profile"], part["memory_total_bytes"]) for part in parts} == {
        ("QPX.NPS1", 48 * GIB)
    }
    assert rows(snapshot, "mig_uuid", "sm_percent") == [(parts[2]["uuid"], None)]
    assert machine.run("pick", "--vendor", "amd", "-n", 3).stdout == "0,1,3\n"
    assert machine.ps("--visible", env={"HIP_VISIBLE_DEVICES": "1,3"}) == []
    text = machine.run("status").stdout
    assert "split into partitions" in text
    assert "MIG" not in text


def test_processes_come_and_go(machine, drm, proc):
    card = drm.amd()
    proc.add(100)
    stream = machine.stream()
    assert stream.next()["processes"] == []
    opens(proc, proc.add(101), card, 1, memory_vram="64 MiB")
    stream.until(lambda snapshot: rows(snapshot, "pid") == [(101,)])
    opens(proc, 100, card, 2, memory_vram="64 MiB")
    stream.until(lambda snapshot: rows(snapshot, "pid") == [(100,), (101,)])
    (proc.root / "101").replace(machine.folder / "gone")
    proc.link("100/fd/5", "/dev/null")
    proc.write("100/fdinfo/5", "pos:\t0\n")
    stream.until(lambda snapshot: snapshot["processes"] == [])


def test_among_many_only_a_few_are_examined_until_memory_moves(machine, drm, proc):
    card = drm.amd()
    for pid in range(1000, 1600):
        proc.link(f"{pid}/fd/0", "/dev/null")
    proc.add(1599)
    stream = machine.stream()
    began = time_of(stream.next())
    watches = [Openings(machine, proc.root / str(pid)) for pid in range(1000, 1600, 10)]
    seconds = [time_of(stream.next()) for _ in range(6)][-1] - began
    assert sum(bool(watch.take()) for watch in watches) < 10 + 2 * seconds

    opens(proc, 1599, card, 1, memory_vram="8192 MiB")
    card.set({"mem_info_vram_used": 8 * GIB})
    stream.until(lambda snapshot: rows(snapshot, "pid") == [(1599,)])
    assert not any(kinds(snapshot) for snapshot in stream.seen)


@pytest.mark.threads
def test_one_gpus_hung_fdinfo_holds_back_no_other(machine, drm, proc):
    for pid, card in enumerate([drm.amd(), drm.amd()], 100):
        opens(proc, proc.add(pid), card, 1, memory_vram="64 MiB")
    (proc.root / "100/fdinfo/5").unlink()
    os.mkfifo(proc.root / "100/fdinfo/5")
    snapshot = machine.status("--timeout", 1, code=4)
    assert [gpu["state"] for gpu in snapshot["gpus"]] == ["stale", "ok"]
    assert rows(snapshot, "pid") == [(101,)]


@pytest.mark.parametrize(
    ("env", "is_found"),
    [({}, True), ({"ROCR_VISIBLE_DEVICES": "0"}, False), ({"HIP_VISIBLE_DEVICES": "0,1"}, True)],
)
def test_ranks_that_pile_onto_one_gpu(machine, drm, proc, env, is_found):
    card = drm.mi300x({"gpu_busy_percent": 100})
    drm.mi300x()
    hide(proc, 200)
    proc.add(90, "mpirun -n 2 ./app")
    for rank in range(2):
        ranks = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2, "PMIX_NAMESPACE": "7"}
        drm.computes(proc.add(100 + rank, "./app", ppid=90, env=ranks | env), card)
    snapshot = machine.status(prefix=NOT_ROOT)
    assert rows(snapshot, "rank") == [(0,), (1,)]
    assert kinds(snapshot) == ["ranks_share_gpu"] * is_found


def test_slurms_numbers_are_the_accelerators(machine, drm, proc):
    drm.mi300x()
    drm.mi300x()
    drm.xe()
    proc.add(100, "bash", env={"SLURM_JOB_ID": 88, "SLURM_JOB_GPUS": "1,2"})
    allocations = machine.stream().next()["allocations"]
    assert [(each["gpu"], each["job_id"], each["certain"]) for each in allocations] == [
        (1, "slurm:88", True)
    ]


def test_time_awake_that_no_client_explains_starts_a_search(machine, drm, proc):
    card = drm.xe()
    for pid in range(1000, 1900):
        proc.link(f"{pid}/fd/0", "/dev/null")
    opens(proc, proc.add(100), card, 1, **xe_times(0, 0))
    proc.add(1899)
    stream = machine.stream()
    stream.next()
    opens(proc, 1899, card, 2, **xe_times(5, 5))

    def is_found(snapshot):
        step = len(stream.seen)
        opens(proc, 100, card, 1, **xe_times(160 * step, 1000 * step))  # 4%
        return len(snapshot["processes"]) == 2

    stream.until(is_found)


def test_a_table_of_one_moment_waits_for_intels_rates(machine, drm, proc):
    opens(proc, proc.add(100), drm.xe({"power/control": "auto"}), 1, **xe_times(0, 0))
    assert " 0% " in machine.run("status").stdout
    assert machine.run("ps", "-o", "sm_percent").stdout.split()[1:] in (["0"], ["0%"])


def test_a_partial_list_gives_no_account_the_whole_gpu(machine, drm, proc):
    drm.computes(proc.add(100), drm.mi300x({"gpu_busy_percent": 100}))
    for name, is_known in [("whole", True), ("partial", False)]:
        if not is_known:
            hide(proc, 200)
        machine.run("record", "-o", f"{name}.gz", "--duration", 0.5, "-d", 0.1, prefix=NOT_ROOT)
        report = json.loads(machine.run("report", f"{name}.gz", "--json").stdout)
        (user,) = report["users"]
        assert (user["share_gpu_hours"] is not None) == is_known
        assert report["energy_shared"] is (False if is_known else None)


def test_a_job_in_a_cgroup_has_the_gpus_that_rocm_shows_it(machine, drm, proc):
    for _ in range(4):
        drm.mi300x()
    for node in [1, 2]:
        (drm.kfd / f"topology/nodes/{node}/properties").chmod(0)
    own = {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "2,3"}
    proc.add(100, "bash", env=own)
    proc.add(101, "bash", env={"SLURM_JOB_ID": 8, "SLURM_JOB_GPUS": "0,1"})
    assert (
        machine.run("pick", "--vendor", "amd", "-n", 2, env=own, prefix=NOT_ROOT).stdout == "0,1\n"
    )


def test_low_ram_is_no_finding_about_intels_integrated_graphics(machine, drm, proc):
    drm.add("i915", "8086:9A49", {}, slot="0000:00:02.0")
    proc.write("meminfo", "MemTotal: 1048576 kB\nMemAvailable: 1000 kB\n")
    assert machine.status()["findings"] == []
