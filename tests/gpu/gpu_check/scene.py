"""Turns the driver's raw replies into a scene, from which the simulator gives them again."""

from __future__ import annotations

from typing import Any, Dict

from . import queries
from .probe import GET, Reply

Node = Dict[str, Any]
UNITS = {"_mib": 1 << 20, "_watts": 1000, "_joules": 1000, "_seconds": 1e9}
NO_MEMORY_FIGURE = (1 << 64) - 1
NOT_FOUND = 6  # how the driver says that nobody was active


def matching(replies: list[Reply], function: str) -> list[Reply]:
    return [reply for reply in replies if reply["function"] == function]


def values_of(replies: list[Reply], function: str, *inputs: int) -> list[Any]:
    given = [r for r in matching(replies, function) if not inputs or r["inputs"] == list(inputs)]
    return given[-1].get("values", []) if given else []


def in_scene_units(key: str, value: Any) -> Any:
    unit = next((size for ending, size in UNITS.items() if key.endswith(ending)), None)
    return value / unit if unit else value


def readings(replies: list[Reply], asked: list[queries.Query]) -> Node:
    node: Node = {}
    for query in asked:
        keys = query.keys.split()
        for function in query.functions.split():
            values = values_of(replies, GET + function, *query.inputs)
            for key in keys if values else []:
                own = [in_scene_units(key, v) for k, v in zip(keys, values) if k == key]
                node[key] = own if len(own) > 1 else own[0]
    node.pop("-", None)
    return node


def processes(replies: list[Reply]) -> list[Node]:
    found: dict[int, Node] = {}
    for letter, functions in queries.LISTS.items():
        lists = [r for name in functions for r in matching(replies, GET + name) if "values" in r]
        for pid, memory, *_ in lists[-1]["values"] if lists else []:
            process = found.setdefault(pid, {"pid": pid, "type": ""})
            process["type"] += letter
            process["memory_mib"] = None if memory == NO_MEMORY_FIGURE else memory / UNITS["_mib"]
    return list(found.values())


def faults(replies: list[Reply]) -> dict[str, int]:
    """The functions that failed alike in all their calls."""
    codes: dict[str, set[int]] = {}
    for reply in replies:
        codes.setdefault(reply["function"], set()).add(reply["code"])
    failed = {name: min(seen) for name, seen in codes.items() if len(seen) == 1 and min(seen)}
    failed.pop("nvmlEventSetWait_v2", None)  # it timed out, as there was no event
    if failed.get(GET + "ProcessUtilization") == NOT_FOUND:
        del failed[GET + "ProcessUtilization"]

    # A scene's fault also covers the functions whose names only begin so.
    spared = {name: 0 for name in codes if name.startswith(tuple(failed))}
    return {**spared, **failed}


def device(replies: list[Reply], asked: list[queries.Query]) -> Node:
    node = {**readings(replies, asked), "processes": processes(replies), "faults": faults(replies)}
    if values_of(replies, "nvmlGpmQueryDeviceSupport") == [1]:
        metrics = values_of(replies, "nvmlGpmMetricsGet")
        node["gpm"] = {queries.GPM_METRICS[id_]: value for id_, code, value in metrics if not code}
    return node


def instance(replies: list[Reply]) -> Node | None:
    if replies[0]["code"]:
        return None
    node = device(replies, queries.OF_INSTANCES)
    node["profile"] = node.pop("name", "").partition(" MIG ")[2]
    engines = values_of(replies, GET + "Attributes_v2")
    if engines:
        node["engines"] = [engines[place] for place in (0, 1, 3, 2, 5, 4)]
    return node


def gpu(asked: dict[str, Any]) -> Node:
    replies = asked["replies"]
    node = device(replies, queries.OF_GPUS)
    for field, key in queries.FIELDS.items():
        for value in values_of(replies, GET + "FieldValues", *field):
            node[key] = in_scene_units(key, value)
    node.pop("-", None)
    if any(reply["code"] == 0 for reply in matching(replies, GET + "Serial")):
        node["serial"] = "0"
    flag = values_of(replies, GET + "UnrepairableMemoryFlag_v1")
    if flag:  # some drivers write it over the version
        node["memory_unrepairable"] = flag[1] if flag[0] > 1 else flag[0]
    node["samples"] = {
        key: [value for _, value in values_of(replies, GET + "Samples", which)]
        for which, key in enumerate(queries.SAMPLES)
        if values_of(replies, GET + "Samples", which)
    }
    node["raw_samples"] = [
        dict(zip(["pid", "sm", "memory_bus", "encoder", "decoder"], [pid, *percents]))
        for pid, _, *percents in values_of(replies, GET + "ProcessUtilization")
    ]
    if asked["mig"] is not None:
        node.update(mig=[instance(slot) for slot in asked["mig"]], processes=[])
        if any("gpm" in each for each in node["mig"] if each):
            node["gpm"] = {}
    return node


def scene_of(probed: dict[str, Any]) -> Node:
    scene = {"gpus": [gpu(each) for each in probed["gpus"]], "faults": faults(probed["system"])}
    for key, function in {"driver": "DriverVersion", "cuda_version": "CudaDriverVersion"}.items():
        for value in values_of(probed["system"], "nvmlSystemGet" + function):
            scene[key] = value
    return scene
