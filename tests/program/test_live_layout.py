"""What the live view draws, and in which order, on screens of each size."""

import json
import re

import pytest
from harness import h100, uses

BRAILLE = re.compile("[\u2801-\u28ff]")


@pytest.fixture
def live(live):
    """Waits for the whole first frame, whose key bar comes last."""

    def start(*arguments, **options):
        terminal = live(*arguments, **options)
        terminal.wait_for("quit")
        return terminal

    return start


def desktop(machine):
    processes = [
        uses(machine.process("/usr/lib/xorg/Xorg"), 400, sm=2, type="G"),
        uses(machine.process("python", "idle.py"), 3000, sm=0),
        uses(machine.process("python", "train.py"), 2000, sm=88),
    ]
    readings = {"fan": 62, "memory_clock": 10501, "encoder": 17, "decoder": 4}
    return h100(name="NVIDIA GeForce RTX 4090", util=90, processes=processes, **readings)


def rank(machine, job, number, **use):
    env = {"PMIX_NAMESPACE": job, "OMPI_COMM_WORLD_RANK": str(number), "OMPI_COMM_WORLD_SIZE": "8"}
    return uses(machine.process("python", f"{job}.py", env=env), **use)


def programs(terminal):
    return re.findall(r"(\w+\.py|Xorg)", terminal.text().rpartition(" PID ")[2])


def line_ends(terminal):
    """The labels at the right of the first graph."""
    rows = terminal.text().partition("└")[0]
    return re.findall(r"(?m)^.{5}[┤│][^│]*[\u2801-\u28ff]│(\S+)", rows)


def key_bar(terminal):
    return terminal.lines()[-1]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 55)])
def test_a_card_has_all_readings_and_graphs_fill_the_rest(live, machine, count, size):
    machine.show(*[desktop(machine) for _ in range(count)])
    terminal = live(size=size, ready="train.py")
    terminal.until(lambda: terminal.text().count("10501MHz") == count)
    terminal.press("p")
    terminal.wait_for("PAUSED")
    terminal.wait_without("now┘")
    text = terminal.text()
    for reading in ["RTX 4090", "62%", "1980MHz", "17%", "73/700W", "5.3/79.6G", "PCIe gen 5 x16"]:
        assert text.count(reading) >= count
    assert re.search(r"(?i)dec\D* 4%", text)
    assert re.search(r"└1m─+.*0s┘", text)
    assert all(line.strip() for line in terminal.lines())
    assert programs(terminal) == sorted(
        programs(terminal), key=["train.py", "idle.py", "Xorg"].index
    )
    assert len(programs(terminal)) == 3 * count
    assert machine.calls("nvmlDeviceGetPcieThroughput") == []


def test_a_large_screen_adds_the_host_and_jobs(live, machine):
    machine.show(*[h100(processes=[rank(machine, "train", i)]) for i in range(8)])
    terminal = live(size=(200, 55), ready="Host RAM")
    terminal.wait_for("Host CPU", "Jobs 1")
    assert re.search(r"openmpi:train +\S+ +0-7 +8 .* 50% +7\.8G", terminal.text())


def test_the_odd_gpu_has_a_line_of_its_own(live, machine):
    gpus = [h100(util=30 if i == 5 else 95, processes=[rank(machine, "job", i)]) for i in range(8)]
    machine.show(*gpus)
    terminal = live(size=(120, 44), ready="Utilisation 30% to 95%")
    terminal.until(lambda: line_ends(terminal) == ["×7", "5"])


def test_a_ranks_details_have_a_line_for_each_rank(live, machine):
    machine.show(*[h100(processes=[rank(machine, "job", i, sm=90 - 40 * i)]) for i in range(3)])
    terminal = live(size=(120, 40), ready="job.py")
    terminal.press("Enter", "Tab")
    terminal.wait_for("SM 50%")
    terminal.until(lambda: line_ends(terminal) == ["0", "1", "2"])


@pytest.mark.parametrize(("total", "full"), [(81559, "78.1/79.6G"), (8192, "7.8/8.0G")])
def test_no_sum_hides_a_full_gpu(live, machine, total, full):
    tight = h100(memory_total_mib=total, memory_used_mib=total * 0.981)
    machine.show(*[h100(memory_used_mib=20000)] * 5, tight)
    terminal = live(size=(120, 40), ready=f"Memory {full} on GPU 5")
    top = terminal.lines().index(terminal.lines("┌ Memory")[0]) + 1
    assert re.search(r"[\u2801-\u28ff]│5$", terminal.lines()[top])


def test_graphs_fall_back_to_blocks_and_ascii(live, machine):
    machine.show(h100(util=100))
    terminal = live(ready="Utilisation")
    assert BRAILLE.search(terminal.text())
    terminal.press("b")
    terminal.wait_for("▀")
    terminal.until(lambda: not BRAILLE.search(terminal.text()))
    terminal.press("q")
    assert terminal.exit_code() == 0
    path = machine.folder / "config/warptop/preferences.json"
    assert json.loads(path.read_text()) == {"version": 1, "braille": False}
    path.unlink()

    assert "▀│" in live(env={"TERM": "linux"}, ready="Utilisation").text()
    assert re.search(r'100%\| +"+\|', live("--ascii", ready="Utilisation").text())


def test_ranks_stay_together_and_a_saved_order_wins(live, machine):
    entries = [
        [rank(machine, "light", 1, sm=45), rank(machine, "heavy", 1, sm=10)],
        [rank(machine, "light", 0, sm=5), rank(machine, "heavy", 0, sm=90)],
    ]
    machine.show(*[h100(processes=own) for own in entries])
    terminal = live(ready="heavy.py")
    assert re.findall(r"(\d)/8 .* (\w+)\.py", terminal.text()) == [
        (number, job) for job in ("heavy", "light") for number in "01"
    ]

    path = machine.folder / "config/warptop/preferences.json"
    path.parent.mkdir(parents=True)
    path.write_text('{"version": 1, "sort": "+gpu"}')
    terminal = live(ready="GPU▲")
    assert programs(terminal) == ["light.py", "heavy.py"] * 2
    terminal.press("s", "Home", "Enter")
    terminal.until(lambda: programs(terminal) == ["heavy.py"] * 2 + ["light.py"] * 2)
    terminal.press("q")
    assert terminal.exit_code() == 0
    assert json.loads(path.read_text())["sort"] == "-busy"
    assert programs(live(ready="heavy.py"))[:2] == ["heavy.py"] * 2


def test_a_muted_finding_is_counted_and_the_others_stay(live, machine):
    machine.show(h100(ecc_uncorrected=2), h100(remapped_rows=[0, 1, 1, 0]))
    terminal = live(size=(120, 30), ready="uncorrected")
    terminal.press("M", "Down", "Enter")
    terminal.wait_for("1 muted")
    assert "uncorrected" not in terminal.text()
    assert len(terminal.lines("! GPU 1")) == 1
    terminal.press("!")
    terminal.wait_for("muted: GPU 0", "M mute")
    terminal.press("M", "Down", "Enter")
    terminal.wait_without("muted")
    terminal.wait_for("! GPU 0")


def test_the_key_bar_never_offers_the_screen_on_show(live, machine):
    machine.show(desktop(machine))
    terminal = live(size=(200, 40), ready="train.py")
    hints = ["J jobs", "! findings", "H host", "? help", "w why", "K kernels"]
    for hint in hints:
        terminal.type(hint[0])
        terminal.until(
            lambda hint=hint: "quit" in key_bar(terminal) and hint not in key_bar(terminal)
        )
        assert [other for other in hints if other not in key_bar(terminal)] == [hint]
    terminal.escape("Esc back")
    terminal.press("e")
    terminal.wait_for("Environment of", "k signal")
    assert "e env" not in key_bar(terminal)


def test_keys_reach_the_lists_on_other_screens(live, machine):
    machine.show(h100(processes=[rank(machine, "heavy", 0, sm=90), rank(machine, "light", 0)]))
    terminal = live(size=(120, 50), ready="light.py")
    terminal.press("Tab", "Enter", "r")
    terminal.wait_for("UUID")
    terminal.until(lambda: programs(terminal) == ["light.py", "heavy.py"])
    terminal.type("J/light\n")
    terminal.wait_for("PROCESSES", "openmpi:light")
    terminal.wait_without("heavy")
