"""Asks the driver all that warptop does, without warptop, and prints the replies as JSON.

It runs in a process of its own, as any call may hang or crash. Argument: how often to time each.
"""

from __future__ import annotations

import ctypes
import json
import os
import statistics
import struct
import sys
import time
from ctypes import byref, c_uint64, c_void_p, create_string_buffer
from typing import Any, Callable, Dict

from . import queries

Reply = Dict[str, Any]
GET = "nvmlDeviceGet"
NOT_SUPPORTED, NO_PERMISSION, NO_FUNCTION = 3, 4, 13
TEXT_SIZE = 96
CAPACITY = 1024  # entries of a list
XID_EVENT = 8
NUMBER_FORMATS = "dILQqiH"  # by the driver's code for a value's type
GPM_SECONDS = 0.25  # between two samples


def entries(layout: str, buffer: ctypes.Array[ctypes.c_char], count: int) -> list[list[Any]]:
    size = struct.calcsize(layout)
    fitting = min(count, len(buffer) // size)
    return [list(struct.unpack_from(layout, buffer, i * size)) for i in range(fitting)]


def typed(kind: int, raw: bytes) -> float | None:
    return struct.unpack_from(NUMBER_FORMATS[kind], raw)[0] if kind < len(NUMBER_FORMATS) else None


class Probe:
    def __init__(self, repeats: int) -> None:
        self.library = ctypes.CDLL(os.environ.get("WARPTOP_NVML") or "libnvidia-ml.so.1")
        self.repeats = repeats
        self.replies: list[Reply] = []  # of the system or the device that is being asked

    def call(
        self, function: str, *arguments: Any, reset: Callable[[], None] | None = None, **about: Any
    ) -> Reply:
        """Notes the reply. `reset` comes before each repeat; without it, there is a single call."""
        code, times = NO_FUNCTION, []
        for _ in range(self.repeats if reset else 1):
            if reset:
                reset()
            if hasattr(self.library, function):
                began = time.perf_counter()
                code = getattr(self.library, function)(*arguments)
                times.append(round((time.perf_counter() - began) * 1e6))
        reply = {"function": function, **about, "code": code}
        if times:
            reply.update(median_microseconds=statistics.median(times), max_microseconds=max(times))
        self.replies.append(reply)
        return reply

    def ask(self, prefix: str, query: queries.Query, *handle: c_void_p) -> Reply:
        names = [prefix + name for name in query.functions.split()]
        function = next((name for name in names if hasattr(self.library, name)), names[0])
        layouts = [] if query.layout == "text" else query.layout.split()
        buffers = [create_string_buffer(4 * TEXT_SIZE) for _ in query.layout.split()]

        def reset() -> None:
            if query.version:
                version = struct.calcsize(layouts[0]) | query.version << 24
                struct.pack_into("I", buffers[0], 0, version)

        arguments = [*handle, *query.inputs, *buffers, *([] if layouts else [TEXT_SIZE])]
        reply = self.call(function, *arguments, reset=reset, inputs=list(query.inputs))
        if reply["code"] == 0 and query.functions not in queries.SECRET:
            numbers = [n for each in zip(layouts, buffers) for n in struct.unpack_from(*each)]
            reply["values"] = numbers or [buffers[0].value.decode(errors="replace")]
        return reply

    def ask_fields(self, gpu: c_void_p) -> None:
        for field in queries.FIELDS:
            buffer = create_string_buffer(struct.pack("2I32x", *field))
            reply = self.call(
                GET + "FieldValues", gpu, 1, buffer, reset=lambda: None, inputs=list(field)
            )
            kind, code, raw = struct.unpack_from("24x2I8s", buffer)
            if reply["code"] == 0:
                reply.update(field_code=code, type=kind, values=[] if code else [typed(kind, raw)])

    def ask_list(self, function: str, layout: str, arguments: list[Any], **about: Any) -> Reply:
        """In `arguments`, "count" and "entries" stand for the two that the driver fills."""
        count, buffer = ctypes.c_uint(), create_string_buffer(CAPACITY * 64)

        def reset() -> None:
            count.value = CAPACITY

        filled = {"count": byref(count), "entries": buffer}
        given = [filled[each] if isinstance(each, str) else each for each in arguments]
        reply = self.call(GET + function, *given, reset=reset, **about)
        if reply["code"] == 0:
            reply["values"] = entries(layout, buffer, count.value)
        return reply

    def ask_processes(self, device: c_void_p) -> None:
        for function in (name for names in queries.LISTS.values() for name in names):
            layout = "IQ2I" if "_v" in function else "IQ"
            self.ask_list(function, layout, [device, "count", "entries"])

    def ask_samples(self, gpu: c_void_p) -> None:
        since = c_uint64(int((time.time() - 2) * 1e6))
        arguments = [gpu, "entries", "count", since]
        self.ask_list("ProcessUtilization", "IQ4I", arguments, inputs=[since.value])
        for which in range(len(queries.SAMPLES)):
            kind = ctypes.c_uint()
            arguments = [gpu, which, since, byref(kind), "count", "entries"]
            reply = self.ask_list("Samples", "Q8s", arguments, inputs=[which])
            for sample in reply.get("values", []):
                sample[1] = typed(kind.value, sample[1])

    def ask_events(self, gpu: c_void_p) -> None:
        events = c_void_p()
        if self.call("nvmlEventSetCreate", byref(events))["code"] == 0:
            self.call("nvmlDeviceRegisterEvents", gpu, c_uint64(XID_EVENT), events)
            self.call("nvmlEventSetWait_v2", events, create_string_buffer(64), 0)

    def ask_gpm(self, gpu: c_void_p, *instance: int) -> None:
        support = (ctypes.c_uint * 2)(1, 0)
        reply = self.call("nvmlGpmQueryDeviceSupport", gpu, support)
        reply["values"] = [support[1]]
        if not support[1]:
            return
        samples = [c_void_p(), c_void_p()]
        if any(self.call("nvmlGpmSampleAlloc", byref(sample))["code"] for sample in samples):
            return
        function = "nvmlGpmMigSampleGet" if instance else "nvmlGpmSampleGet"
        codes = [self.call(function, gpu, *instance, samples[0], reset=lambda: None)["code"]]
        time.sleep(GPM_SECONDS)
        codes.append(self.call(function, gpu, *instance, samples[1])["code"])
        if not any(codes):
            head = struct.pack("2I2P", 1, len(queries.GPM_METRICS), *(s.value for s in samples))
            wanted = b"".join(struct.pack("I36x", metric) for metric in queries.GPM_METRICS)
            buffer = create_string_buffer(head + wanted, len(head) + 40 * CAPACITY)
            reply = self.call("nvmlGpmMetricsGet", buffer)
            if reply["code"] == 0:
                given = buffer.raw[len(head) : len(head) + len(wanted)]
                reply["values"] = list(struct.iter_unpack("2Id24x", given))
        for sample in samples:
            self.call("nvmlGpmSampleFree", sample)

    def ask_instance(self, gpu: c_void_p, slot: int) -> list[Reply]:
        self.replies, instance = [], c_void_p()
        found = self.call(GET + "MigDeviceHandleByIndex", gpu, slot, byref(instance), inputs=[slot])
        if found["code"] == 0:
            given = {q.functions: self.ask(GET, q, instance) for q in queries.OF_INSTANCES}
            self.ask_processes(instance)
            self.ask_gpm(gpu, *given["GpuInstanceId"].get("values", [0]))
        return self.replies

    def ask_gpu(self, index: int) -> dict[str, Any]:
        replies: list[Reply] = []
        self.replies, gpu = replies, c_void_p()
        if self.call(GET + "HandleByIndex_v2", index, byref(gpu), inputs=[index])["code"]:
            return {"replies": replies, "mig": None}
        given = {query.functions: self.ask(GET, query, gpu) for query in queries.OF_GPUS}
        self.ask_fields(gpu)
        self.ask_processes(gpu)
        self.ask_samples(gpu)
        self.ask_events(gpu)
        if not given["MigMode"].get("values", [0])[0]:
            self.ask_gpm(gpu)
            return {"replies": replies, "mig": None}
        slots = range(given["MaxMigDeviceCount"].get("values", [0])[0])
        return {"replies": replies, "mig": [self.ask_instance(gpu, slot) for slot in slots]}

    def ask_all(self) -> dict[str, Any]:
        system = self.replies
        self.call("nvmlInit_v2")
        self.ask("nvmlSystemGet", queries.Query("DriverVersion", "", "text"))
        self.ask("nvmlSystemGet", queries.Query("NVMLVersion", "", "text"))
        self.ask("nvmlSystemGet", queries.Query("CudaDriverVersion", ""))
        count = self.ask(GET, queries.Query("Count_v2", "")).get("values", [0])[0]
        self.library.nvmlErrorString.restype = ctypes.c_char_p
        return {
            "time": time.time(),
            "simulated": self.library.nvmlErrorString(1) == b"Simulated error",
            "system": system,
            "gpus": [self.ask_gpu(index) for index in range(count)],
        }


if __name__ == "__main__":
    json.dump(Probe(int(sys.argv[1])).ask_all(), sys.stdout)
