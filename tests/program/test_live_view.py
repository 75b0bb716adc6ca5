"""The live view, in tmux."""

import json
import os
import re
import signal
import unicodedata

import pytest
from fake_proc import FakeProc
from harness import children_of, h100, is_running, unshare, until, uses


@pytest.fixture
def crowd(machine):
    """Eight GPUs and twelve processes, job00.py to job11.py, whose memory grows with the number."""
    processes = [machine.process("/opt/bin/python", f"job{i:02}.py") for i in range(12)]
    entries = [uses(process, 100 * (i + 1), sm=90 - i) for i, process in enumerate(processes)]
    machine.show(*[h100(util=11 * i, processes=entries[i::8]) for i in range(8)])
    return processes


def jobs_on(terminal):
    return [int(number) for number in re.findall(r"job(\d\d)\.py", terminal.text())]


def columns_of(line):
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
        for c in line
    )


def test_eight_gpus_and_ten_processes_fit_80x24(live, crowd):
    terminal = live(ready="job00.py")
    assert len(terminal.lines("H100")) == 8
    assert len(jobs_on(terminal)) >= 10
    assert re.search(r"7 H100.* 77% .*0\.8/79\.6G 41°C +73/700W", terminal.text())


def test_they_still_fit_beside_findings(live):
    terminal = live("--demo", ready="straggler")
    assert len(terminal.lines("H100")) == 8
    assert len([line for line in terminal.lines() if re.match(r" +\d \d{5} ", line)]) >= 10
    assert "DEMO" in terminal.lines()[0]


def test_a_large_terminal_gets_graphs_and_columns(live, crowd):
    terminal = live(size=(160, 50), ready="job11.py")
    terminal.wait_for("Utilisation 0% to 77%", "Memory", "Power", "CLOCK", "RSS", "BUS%", "swap")
    terminal.press("G")
    terminal.wait_without("Utilisation")


def test_sixteen_gpus(live, machine):
    machine.show(
        *[
            h100(util=50 + i, processes=[uses(machine.process("python", f"job{i:02}.py"))])
            for i in range(16)
        ]
    )
    terminal = live(ready="job00.py")
    assert all(f" {50 + i}%" in terminal.text() for i in range(16))
    assert len(jobs_on(terminal)) >= 10


def test_fifty_six_mig_instances(live, machine):
    def instance(slot):
        held = [uses(machine.process("python", "job00.py"), 1000 * slot + 100)]
        return {"profile": "1g.10gb", "memory_total_mib": 9984, "processes": held}

    machine.show(*[h100(mig=[instance(slot) for slot in range(7)]) for _ in range(8)])
    terminal = live(ready="job00.py")
    assert len(terminal.lines(" MIG ")) == 8
    assert len(jobs_on(terminal)) >= 10
    assert terminal.lines("0:6 ")
    terminal.press("Tab", "End", "Enter")
    terminal.until(lambda: len(terminal.lines("MIG-5e0007")) == 7)
    terminal.escape("MIG-5e0007")
    terminal.resize(160, 140)
    terminal.until(lambda: len(terminal.lines("MIG 1g.10gb")) == 56)


def test_status_watch_follows_the_terminals_width(live, machine):
    machine.show(h100())
    terminal = live("status", "--watch", "-d", "0.1", size=(30, 24), ready="GPU")
    assert "USED BY" not in terminal.text()
    terminal.resize(160, 24)
    terminal.wait_for("USED BY")


def test_every_screen_survives_tiny_terminals(live, crowd):
    terminal = live(ready="job00.py")
    for width, height in [(1, 1), (2, 30), (200, 2), (10, 4), (37, 7), (39, 9)]:
        terminal.resize(width, height)
        for keys in (
            "t",
            "?",
            "?",
            "J",
            "J",
            "!",
            "!",
            "H",
            "H",
            "s q",
            "c q",
            "k q",
            "Enter",
            "e",
            "J",
            "J",
            "Tab Enter",
            "End",
            "Right",
            "J",
            "J",
            "Tab",
            "/ x BSpace Enter",
        ):
            terminal.press(*keys.split())
    terminal.resize(80, 24)
    terminal.until(lambda: len(terminal.lines("H100")) == 8)
    terminal.press("q")
    assert terminal.exit_code() == 0


def test_sort_search_and_filters(live, crowd):
    terminal = live(size=(100, 30), ready="job11.py")
    assert jobs_on(terminal) == list(range(12))
    terminal.press("s", "g", "g", "Enter")
    terminal.until(lambda: jobs_on(terminal) == list(range(11, -1, -1)))
    terminal.press("r")
    terminal.until(lambda: jobs_on(terminal) == list(range(12)))

    terminal.type("/JOB1\n")
    terminal.until(lambda: jobs_on(terminal) == [10, 11])
    terminal.escape("/JOB1")
    terminal.press("g", "2", "Enter")
    terminal.until(lambda: jobs_on(terminal) == [2, 10])
    terminal.type("/nothing\n")
    terminal.wait_for("No process matches")


def test_the_user_filter(live):
    terminal = live("--demo", ready="mira")
    terminal.press("u", "y", "Enter")
    terminal.until(lambda: "user yuki" in terminal.text() and "mira" not in terminal.text())


@pytest.mark.parametrize("terminal_type", ["tmux-256color", "xterm-256color"])
def test_the_mouse(live, crowd, terminal_type):
    terminal = live(size=(100, 30), ready="job11.py", env={"TERM": terminal_type})
    terminal.click("GPU-MEM")
    terminal.until(lambda: jobs_on(terminal) == list(range(11, -1, -1)))
    terminal.click("job05.py")
    terminal.click("job05.py")
    terminal.wait_for(f"Process {crowd[5].pid}")
    terminal.click("Esc back")
    terminal.wait_for("job11.py")
    terminal.mouse(65, 10, 15)  # the wheel, downwards
    terminal.press("Enter")
    terminal.wait_for(f"Process {crowd[4].pid}")


def test_pause(live, machine):
    machine.show(h100(util=11))
    terminal = live("-d", 0.1, ready="11%")
    terminal.press("p")
    terminal.wait_for("PAUSED")
    machine.show(h100(util=88))
    machine.run("stream", "-c", 5, "-d", 0.1)  # lets several intervals pass
    assert "88%" not in terminal.text()
    terminal.press("p")
    terminal.wait_for("88%")


def test_long_commands_keep_their_difference_and_scroll_sideways(live, machine):
    shared = "--data /datasets/imagenet --model vit-large --epochs 90"
    runs = [
        machine.process(f"/opt/bin/python train.py {shared} --lr {lr} --tag theend")
        for lr in ("3e-4", "1e-3")
    ]
    machine.show(h100(processes=[uses(run) for run in runs]))
    terminal = live(ready="train.py")
    assert terminal.lines("… --lr 3e-4")
    assert terminal.lines("… --lr 1e-3")
    terminal.press(*["Right"] * 12)
    terminal.wait_for("theend")


def test_tree_details_and_help(live, crowd):
    terminal = live(size=(100, 40), ready="job11.py")
    terminal.press("Enter")
    terminal.wait_for(f"Process {crowd[0].pid}", "/opt/bin/python job00.py", "GPU memory 100M", "┤")
    terminal.press("?", "End")
    terminal.wait_for("Reading the screen")
    terminal.press("H")
    terminal.wait_for("Swap", "Root disk", "libnvidia-ml")
    terminal.escape("Root disk")
    terminal.press("t")
    terminal.until(lambda: any("Σ7.6G" in line for line in terminal.lines(f" {os.getpid()} ")))
    terminal.press("Enter")
    terminal.wait_for(f"Process {crowd[0].pid}")


def test_pcie_is_read_only_for_the_gpu_on_show(live, machine):
    """zml#766"""
    machine.show(h100(), h100(), lock=True, latency_ms={"nvmlDeviceGetPcieThroughput": 20})
    terminal = live("-d", 0.2, size=(160, 50), ready="H100")
    until(lambda: len(machine.calls("nvmlDeviceGetUtilizationRates")) > 8)
    assert machine.calls("nvmlDeviceGetPcieThroughput") == []
    terminal.press("Tab", "Down", "Enter")
    terminal.wait_for("in 6M/s")
    assert {gpu for _, gpu in machine.calls("nvmlDeviceGetPcieThroughput")} == {1}


def test_the_environment_is_masked(live, machine):
    env = {"HF_TOKEN": "hunter2", "DB": "postgres://me:hunter2@db/x", "PLAIN": "shown\033[2J"}
    machine.show(h100(processes=[uses(machine.process(env=env))]))
    terminal = live(ready="train.py")
    terminal.press("e")
    terminal.wait_for("HF_TOKEN=********", "postgres://me:********@db/x", "PLAIN=shown�[2J")
    assert "hunter2" not in terminal.text()


def test_signals_need_a_yes(live, crowd):
    terminal = live(ready="job00.py")
    terminal.press("k", "Enter")
    terminal.wait_for(f"Send SIGTERM to {crowd[0].pid} (job00.py)? y/N")
    terminal.press("Enter")
    terminal.wait_for("No signal was sent")
    assert crowd[0].poll() is None

    terminal.press("Space", "Space", "k", "k", "Enter")
    terminal.wait_for("Send SIGKILL to 2 processes")
    terminal.press("y")
    assert [crowd[0].wait(30), crowd[1].wait(30)] == [-signal.SIGKILL] * 2
    assert [process.poll() for process in crowd].count(None) == 10


@pytest.mark.parametrize(
    ("flag", "refusal"), [("--readonly", "off under --readonly"), ("--demo", "only for live")]
)
def test_signals_are_off(live, crowd, flag, refusal):
    terminal = live(flag, ready="H100")
    terminal.press("k")
    terminal.wait_for(refusal)
    assert "Send a signal" not in terminal.text()


def test_an_unresolved_pid_is_refused(live, machine):
    """nvtop#149"""
    machine.show(h100(processes=[uses(1)]))
    machine.env["LSAN_OPTIONS"] = "detect_leaks=0"  # it spins for ever in a pid 1 that is hung up
    terminal = live(
        program=[*unshare("-pf", "--mount-proc"), str(machine.program)], ready="(unresolved pid)"
    )
    terminal.press("k")
    terminal.wait_for("Refused: pid 1 is unresolved")
    terminal.press("Enter")
    terminal.wait_for("--pid=host")


def test_a_pid_that_is_reused_during_the_question_is_spared(live, machine):
    bystander = machine.process()
    proc = FakeProc(machine)
    machine.show(h100(processes=[uses(proc.add(bystander.pid))]))
    terminal = live(ready="train.py")
    terminal.press("k", "Enter")
    terminal.wait_for("y/N")
    proc.add(bystander.pid, start=200_000)
    terminal.press("y")
    terminal.wait_for("belongs to another process")
    assert bystander.poll() is None


@pytest.mark.parametrize("everything", [False, True])
def test_a_hang_is_shown_and_keys_still_answer(live, machine, everything):
    """gpu-monitoring-tools#46"""
    machine.show(h100(), h100())
    terminal = live(ready="H100")
    [sampler] = children_of(terminal.pid())
    hang = {"faults": {"*": "hang"}}
    machine.show(h100(**hang), h100(util=66), **hang if everything else {})
    terminal.wait_for("stale: not answering", "driver is not answering" if everything else "66%")
    terminal.press("?")
    terminal.wait_for("Keys")
    terminal.press("q")
    assert terminal.exit_code() == 0
    until(lambda: not is_running(sampler))


def test_a_slow_start_is_shown(live, machine):
    """gpustat#54"""
    machine.show(h100(), faults={"nvmlInit": "hang"})
    terminal = live(ready="Waiting for the driver to start")
    machine.show(h100())
    terminal.wait_for("H100")
    assert "stale" not in terminal.text()


def test_no_driver_leaves_a_message_on_the_shells_screen(live, machine):
    machine.show(h100(), faults={"nvmlInit": 18})
    terminal = live(ready="mismatch")
    assert terminal.exit_code() == 3
    assert terminal.ask("alternate_on") == "0"


def is_restored(terminal):
    return [terminal.ask(flag) for flag in ("alternate_on", "cursor_flag", "mouse_any_flag")] == [
        "0",
        "1",
        "0",
    ]


@pytest.mark.parametrize(("way", "code"), [("q", 0), ("C-c", 0), (signal.SIGTERM, 143)])
def test_the_terminal_is_restored(live, machine, way, code):
    # bash would mend the modes itself, so they are read by a shell that does not.
    wrapper = [
        "sh",
        "-c",
        f'trap : INT; "$@"; code=$?; stty -a > {machine.folder}/modes; exit $code',
        "sh",
    ]
    terminal = live(program=[*wrapper, str(machine.program)], ready="H100")
    assert not is_restored(terminal)
    if way == signal.SIGTERM:
        os.kill(children_of(terminal.pid())[0], way)
    else:
        terminal.press(way)
    assert terminal.exit_code() == code
    assert is_restored(terminal)
    assert {"echo", "icanon", "icrnl"} <= set((machine.folder / "modes").read_text().split())


def test_suspend_and_resume(live, machine):
    terminal = live("-d", 0.2, ready="H100")
    terminal.press("C-z")
    terminal.until(lambda: "Stopped" in terminal.text() and is_restored(terminal))
    machine.show(h100(util=66))
    terminal.type("fg\n")
    terminal.wait_for("66%")
    assert terminal.ask("mouse_any_flag") == "1"
    assert "stale" not in terminal.text()


def test_a_closed_terminal_ends_it(live):
    terminal = live(ready="H100")
    pid = terminal.pid()
    [sampler] = children_of(pid)
    terminal.tmux("kill-server")
    until(lambda: not is_running(pid) and not is_running(sampler))


@pytest.mark.parametrize(
    ("arguments", "env"),
    [(["--ascii"], {}), ([], {"LANG": "C"}), ([], {"LC_ALL": "no_SUCH.locale"})],
)
def test_ascii(live, machine, arguments, env):
    machine.show(h100(util=50, processes=[uses(machine.process("python", "训练.py"))]))
    terminal = live(*arguments, env=env, size=(120, 40), ready="??.py")
    assert terminal.text().isascii()
    assert "####" in terminal.text()


@pytest.mark.parametrize(
    ("arguments", "env", "coloured"),
    [([], {}, True), ([], {"NO_COLOR": "1"}, False), (["--color", "never"], {}, False)],
)
def test_colour_never_sets_a_background(live, arguments, env, coloured):
    escapes = live("--demo", *arguments, env=env, ready="straggler").text("-e")
    assert ("38;5;" in escapes) == coloured
    assert not re.search(r"[\[;](4[0-8]|3[07])[;m]", escapes.replace("38;5;", "tone"))


@pytest.mark.parametrize("terminal_type", ["dumb", "no-such-terminal"])
def test_an_unusable_terminal_gets_the_status(live, terminal_type):
    assert live(env={"TERM": terminal_type}, ready="USED BY").exit_code() == 0


def save_preferences(machine, text):
    path = machine.folder / "config/warptop/preferences.json"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    return path


def test_wide_characters_keep_columns_aligned(live, machine):
    names = ["训练模型.py", "plain.py", "cafe\u0301.py", "训" * 60]
    machine.show(
        h100(
            name="显卡 " * 9,
            processes=[uses(machine.process("python", name), 777) for name in names],
        ),
        h100(),
    )
    save_preferences(machine, '{"columns": "pid,command,gpu_memory_bytes"}')
    terminal = live(ready="plain.py")
    assert len({columns_of(line) for line in terminal.lines("777M")}) == 1
    assert len(terminal.lines("777M")) == 4
    assert len({columns_of(line) for line in terminal.lines("700W")}) == 1


def test_preferences_persist_and_keep_unknown_keys(live, machine, crowd):
    path = save_preferences(machine, '\ufeff{"from_the_future": [1]}\r\n')
    terminal = live(size=(100, 30), ready="job11.py")
    terminal.press("s", "g", "g", "Enter", "c", "u", "Enter", "q")
    terminal.wait_without("USER")
    terminal.press("q")
    assert terminal.exit_code() == 0
    saved = json.loads(path.read_text())
    assert (saved["from_the_future"], saved["sort"]) == ([1], "-gpu_memory_bytes")

    terminal = live(size=(100, 30), ready="job11.py")
    assert jobs_on(terminal)[0] == 11
    assert "USER" not in terminal.text()


def test_an_error_in_the_preferences_counts_blank_lines(live, machine):
    save_preferences(machine, '\n\n{"tree": tru')
    assert "line 3" in live(size=(200, 24), ready="preferences.json").text()


def test_broken_preferences_are_reported_and_kept(live, machine):
    path = save_preferences(machine, '{"tree": tru')
    terminal = live(size=(200, 24), ready="line 1")
    terminal.press("t", "q")
    assert terminal.exit_code() == 0
    assert "mend or delete it" in terminal.text()
    assert path.read_text() == '{"tree": tru'


@pytest.mark.parametrize("kind", ["tmux-256color", "vt100"])
def test_a_screen_built_from_changes_equals_one_painted_afresh(live, machine, kind):
    names = ["漢字.py --层 12", "e\u0301te\u0301.py", "🙂 a🙂b", "plain.py " + "x" * 90]
    noisy = {"between": [0, 100]}
    entries = [uses(machine.process(name), {"between": [1, 9000]}, noisy) for name in names]
    machine.show(*[h100(util=noisy, processes=entries[: i + 1]) for i in range(4)])
    terminal = live("-d", 0.05, size=(120, 40), env={"TERM": kind}, ready="plain.py")

    def look():
        terminal.press("?")  # what went before has been painted once this has
        terminal.wait_for("Keys")
        terminal.escape("Keys")
        terminal.wait_for("quit")
        return terminal.text()

    for keys in ["t", "r", "J", "J", "f", "t"]:
        before = terminal.text()
        terminal.type(keys)
        terminal.until(lambda before=before: terminal.text() != before)
    terminal.press("p")
    terminal.wait_for("PAUSED", "quit")
    built = terminal.text()
    terminal.press("C-l")
    assert built == look()


def test_a_view_that_has_quit_does_not_pass_for_one_that_changed(live):
    terminal = live()
    terminal.press("q")
    with pytest.raises(AssertionError, match="the live view has"):
        terminal.wait_without("H100")
