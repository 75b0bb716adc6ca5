"""The memory of a tiny Python process, one for each version, for fuzz_python to start from."""

import re
import struct
from pathlib import Path

LAYOUTS = Path(__file__).resolve().parents[2] / "src/probe/stacks/python/layout.c"

# Where each part lies. The ELF header is at 0.
SEGMENTS, DYNAMIC, HASH, SYMBOLS, NAMES, VERSION = 64, 240, 320, 384, 480, 528
RUNTIME, INTERPRETER, THREAD, CFRAME = 560, 1600, 1696, 1920
INNER, OUTER, CODE, TYPE, NAME, FILE, LINES = 1952, 2080, 2208, 2480, 2560, 2688, 2816
SIZE = 4096


class Memory(bytearray):
    def put(self, address: int, *words: int) -> None:
        struct.pack_into(f"<{len(words)}Q", self, address, *words)

    def write(self, address: int, contents: bytes) -> None:
        self[address : address + len(contents)] = contents


def layouts() -> list[dict[str, int]]:
    """Each has keys such as "minor" and "frame.code"."""
    result = []
    for row in LAYOUTS.read_text().split(".minor = ")[1:]:
        layout = {"minor": int(row.split(",")[0]), "free": int("is_free_threaded = true" in row)}
        for part, members in re.findall(r"\.(\w+) = \{(.*?)\}", row, re.DOTALL):
            layout |= {f"{part}.{k}": int(v) for k, v in re.findall(r"\.(\w+) = (\d+)", members)}
        result.append(layout)
    return result


def add_image(memory: Memory, minor: int) -> None:
    """Odd versions have a GNU hash table, and even ones the older kind."""
    struct.pack_into("<5s27xQ16xH", memory, 0, b"\x7fELF\x02", SEGMENTS, 3)
    memory.put(SEGMENTS, 6, 0, SEGMENTS)  # PT_PHDR
    memory.put(SEGMENTS + 56, 1, 0, 0, 0, VERSION, SIZE)  # PT_LOAD
    memory.put(SEGMENTS + 112, 2, 0, DYNAMIC, 0, 64, 64)  # PT_DYNAMIC
    memory.put(DYNAMIC, 6, SYMBOLS, 5, NAMES, 0x6FFFFEF5 if minor % 2 else 4, HASH)
    memory.put(SIZE - 32, 3, SEGMENTS, 5, 3)  # AT_PHDR and AT_PHNUM

    symbols = {b"Py_GetVersion": 1, b"_PyRuntime": RUNTIME}
    if minor >= 11:
        symbols[b"Py_Version"] = VERSION
        memory.put(VERSION, 0x030000F0 | minor << 16)
    else:
        memory.write(VERSION, b"3.%d.1 (main)" % minor)
    names = b"\0".join(symbols)
    memory.write(NAMES, names)
    hashes = []
    for index, (name, value) in enumerate(symbols.items(), 1):
        memory.put(SYMBOLS + 24 * index, names.index(name) | 1 << 48, value)
        hashes.append(sum(c * 33**i for i, c in enumerate([*name[::-1], 5381])) & 0xFFFFFFFE)
    hashes[-1] |= 1
    table = [1, 1, 0, 0, 1, *hashes] if minor % 2 else [1, 4, 1, 0, 2, 3, 0]
    struct.pack_into(f"<{len(table)}I", memory, HASH, *table)


def add_thread(memory: Memory, at: dict[str, int]) -> None:
    if at["minor"] >= 13:
        memory.put(RUNTIME + 16, at["free"], 0, 0, at["runtime.interpreters_head"], 0, 0, 0, 8)
        for member in (
            "thread.frame",
            "thread.native_thread_id",
            "frame.owner",
            "code.instructions",
        ):
            memory.put(RUNTIME + at["table." + member.split(".")[1]], at[member])
    memory.put(RUNTIME + at["runtime.main_interpreter"], INTERPRETER)
    head = 8 if at["minor"] >= 13 else at["interpreter.threads_head"]
    memory.put(INTERPRETER + head, THREAD)
    memory.put(THREAD + at["thread.frame"], CFRAME if at["minor"] in (11, 12) else INNER)
    memory.put(CFRAME, INNER, INNER)
    memory.put(INNER + at["frame.previous"], OUTER)
    for frame in (INNER, OUTER):
        memory.put(frame + at["frame.code"], CODE)
        start = CODE + at["code.instructions"] if at["minor"] >= 11 else 0
        memory.put(frame + at["frame.instruction"], start + 4)


def add_code(memory: Memory, at: dict[str, int]) -> None:
    memory.put(CODE + at["object.type"], TYPE, 8)
    memory.put(TYPE + at["object.type_name"], TYPE)
    memory.write(TYPE, b"code")
    for member, value in {"name": NAME, "filename": FILE, "line_table": LINES}.items():
        memory.put(CODE + at[f"code.{member}"], value)
    memory.put(CODE + at["code.first_line"], 1)
    memory.put(NAME + at["object.size"], 2, 0, 10 << at["string.kind_shift"])
    memory.write(NAME + at["string.other_text"], "訓練".encode("utf-16-le"))
    memory.put(FILE + at["object.size"], 8, 0, 25 << at["string.kind_shift"])
    memory.write(FILE + at["string.ascii_text"], b"<string>")
    memory.put(LINES + at["object.size"], 6, 0, int.from_bytes(b"\xd8\1\1\xef\x44\1", "little"))


def processes() -> list[bytes]:
    result = []
    for layout in layouts():
        memory = Memory(SIZE)
        add_image(memory, layout["minor"])
        add_thread(memory, layout)
        add_code(memory, layout)
        result.append(bytes(memory))
    return result
