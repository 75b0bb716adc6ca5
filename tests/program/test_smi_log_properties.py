"""A scene's log gives the scene's figures, in whatever form and order it is written."""

import pytest
from smi_logs import (
    CLUSTER_FORMS,
    FORMS,
    ORDERS,
    STREAMS,
    UNTIMED,
    USUAL,
    Scene,
    csv,
    lines_of,
    read,
    report,
    text_of,
)

seeded = pytest.mark.parametrize("seed", range(4))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_in_every_order(machine, form):
    for order, arrange in ORDERS.items():
        scene = Scene(f"{form} {order}")
        summary, warnings = read(machine, FORMS[form](arrange(scene.readings, scene.random)))
        print(order)
        scene.check(summary)
        assert (warnings, summary["findings"]) == ("", [])


@pytest.mark.parametrize("form", STREAMS)
def test_forms_that_depend_on_their_order(machine, form):
    for seed in range(6):
        scene = Scene(seed)
        options = ["-d", scene.interval] if form in UNTIMED else []
        summary, warnings = read(machine, STREAMS[form](scene.readings), *options)
        scene.check(summary)
        assert warnings.count("\n") == warnings.count("it has no index")


@pytest.mark.parametrize("form", CLUSTER_FORMS)
def test_several_hosts(machine, form):
    for order, arrange in (ORDERS | {"by host": lambda rows, _: sorted(rows)}).items():
        scene = Scene(f"{form} {order}", hosts=["node1", "node2", "node3"])
        summary, warnings = read(
            machine, CLUSTER_FORMS[form](arrange(scene.readings, scene.random))
        )
        print(order)
        if form == "uuids alone":
            assert "numbered anew" in warnings
            summary["gpus"].sort(key=lambda gpu: gpu["uuid"])
        else:
            assert [(gpu["host"].split()[0], gpu["index"]) for gpu in summary["gpus"]] == sorted(
                {(reading.host, reading.gpu) for reading in scene.readings}
            )
        scene.check(summary)


@seeded
@pytest.mark.parametrize("order", ORDERS)
def test_hosts_that_cannot_be_told_apart_are_refused(machine, order, seed):
    scene = Scene(seed, hosts="ab" if seed % 2 else "abcd")
    log = csv(USUAL)(ORDERS[order](scene.readings, scene.random))
    assert "several loggers" in report(machine, log, code=1).stderr


@seeded
def test_stray_lines_cost_nothing_else(machine, seed):
    scene = Scene(seed)
    lines = lines_of(scene.readings, USUAL)
    strays = [
        "Epoch 1, loss 0.53, lr 0.001", "Memory used:", "[INFO] 3, 4, 5, 6, 7", "Loss: 0.5",
        " 45%|####5     | 45/100 [00:10<00:12]", lines[1][:30], lines[2][9:], "1, 2, 3, 4, 5",
        "Traceback (most recent call last):", "epoch, loss, time, memory", "\xff" * 40000,
    ]  # fmt: skip
    for stray in strays:
        lines.insert(scene.random.randint(1, len(lines)), stray)
    summary, warnings = read(machine, text_of(lines))
    scene.check(summary)
    assert f"could not be read ({len(strays)} in all" in warnings


@seeded
def test_a_lost_row_costs_only_its_own_reading(machine, seed):
    scene = Scene(seed)
    scene.readings = [r._replace(util=10 + r.gpu, memory=5, watts=100) for r in scene.readings]
    lines = lines_of(scene.readings, USUAL)
    for number in scene.random.sample(range(2, scene.rounds - 2, 3), 5):
        lines[1 + number * scene.gpus + scene.random.randrange(scene.gpus)] += " junk"
    summary, warnings = read(machine, text_of(lines))
    keys = ["util_percent_mean", "memory_used_peak_bytes", "energy_joules"]
    assert [tuple(gpu[key] for key in keys) for gpu in summary["gpus"]] == scene.figures()
    assert "(5 in all" in warnings


@seeded
@pytest.mark.parametrize("back", [3, 7.5, 20, 27])
@pytest.mark.parametrize("form", ["as printed", "Unix seconds"])
def test_a_clock_that_is_set_back(machine, form, back, seed):
    scene = Scene(seed)
    step = (scene.readings[-1].time - scene.readings[-1 - scene.gpus].time) * back
    rows = [r._replace(time=r.time - step) if r.round >= 25 else r for r in scene.readings]
    summary, warnings = read(machine, FORMS[form](rows))
    scene.check(summary)
    assert "clock was set back" in warnings
    assert f"(1 in all, from line {2 + 25 * scene.gpus})" in warnings


@seeded
def test_logs_that_were_joined(machine, seed):
    scene = Scene(seed)
    parts = [
        scene.readings[start : start + 14 * scene.gpus]
        for start in range(0, len(scene.readings), 10 * scene.gpus)
    ]
    summary, warnings = read(
        machine, "".join(map(csv(USUAL), scene.random.sample(parts, len(parts))))
    )
    scene.check(summary)
    assert "skipped rows that it has twice" in warnings
