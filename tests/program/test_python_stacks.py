"""The reader of Python stacks, against real interpreters of every version."""

import collections
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, children_of, output_of, unshare, until

VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
PY_SPY_VERSIONS = VERSIONS[:6]
MOST_FRAMES, MOST_THREADS = 128, 64

every_version = pytest.mark.parametrize("version", VERSIONS)

# block() prints what its thread knows of itself, and waits on that same line.
BLOCK = """
import json, os, sys, threading, time

def report(frame):
    frames = []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append([name, code.co_filename, frame.f_lineno])
        frame = frame.f_back
    cut = frames if len(frames) <= 128 else frames[:64] + frames[-64:]
    line = json.dumps({"id": threading.get_native_id(), "frames": cut})
    os.write(1, line.encode() + b"\\n")

def block():
    report(sys._getframe()); time.sleep(600)

def start(target):
    threading.Thread(target=target, daemon=True).start()

print(flush=True)
"""

KINDS_OF_FRAME = """
import asyncio

def generator():
    yield from (block() for _ in "a")

async def coroutine():
    await asyncio.sleep(0)
    block()

async def awaits():
    await coroutine()

class Model:
    def __init__(self, is_last):
        if is_last:
            self()

    def __call__(self):
        sorted([1], key=lambda _: self.größe)

    @property
    def größe(self):
        訓練()

def 訓練():
    exec(compile("block()", "/\\U0001f40d.py", "exec"))

def warm():
    for count in range(2000):  # until the call is specialized, and has a shim
        Model(count == 1999)

def far():
    x = 1
BLANK_LINES
    return max(
        x,
        block(),
    )

start(lambda: next(generator()))
start(lambda: asyncio.run(awaits()))
start(warm)
start(far)
block()
""".replace("BLANK_LINES", "    x += 1\n" * 300 + "\n" * 700)


def python(version):
    path = ROOT / f"build/pythons/{version}/bin/python"
    if not path.exists():
        pytest.skip("`make deps` installs this Python")
    return path


class Reader:
    def __init__(self, machine, pid, proc="/proc", prefix=()):
        command = [*prefix, machine.build / "tests/unit/python_stacks", proc, str(pid)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = machine.start(command, machine.env, **pipes)

    def reads(self, count):
        os.write(self.process.stdin.fileno(), b"%d\n" % count)
        return [json.loads(self.process.stdout.readline()) for _ in range(count)]

    def threads(self):
        return self.reads(1)[0]["threads"]

    def until_it_shows(self, *reports):
        """Waits for the threads' own account of their stacks, and gives those threads."""
        expected = {report["id"]: report["frames"] for report in reports}
        threads = []

        def matches():
            threads[:] = self.threads()
            return {t["id"]: [frame[:3] for frame in t["frames"]] for t in threads} == expected

        until(matches, lambda: f"{threads} is not {expected}")
        return threads


def refusal(machine, pid, **options):
    return json.loads(Reader(machine, pid, **options).process.stdout.readline())


def launch(machine, *command):
    """Waits for the line by which it says that it has started."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = machine.start(command, {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}, **pipes)
    process.stdout.readline()
    return process


def run_script(machine, interpreter, code, prefix=()):
    script = machine.folder / "train.py"
    script.write_text(BLOCK + code)
    return launch(machine, *prefix, interpreter, script)


def reports_of(process, count=1):
    return [json.loads(process.stdout.readline()) for _ in range(count)]


def headers_of(version):
    [folder] = python(version).parents[1].glob("include/python3*")
    return folder


@pytest.mark.parametrize("version", [*VERSIONS, "3.13t", "3.15t"])
def test_the_layout_is_that_of_the_headers(version, tmp_path):
    sources = [ROOT / "tests/unit/python_layout.c", ROOT / "src/probe/stacks/python/layout.c"]
    flags = [f"-I{ROOT}/src", "-isystem", headers_of(version.rstrip("t"))]
    flags += ["-DPy_GIL_DISABLED"] * version.endswith("t")
    output_of("cc", *flags, *sources, "-o", tmp_path / "check")
    assert output_of(tmp_path / "check") == f"{version} agrees\n"


@every_version
def test_every_kind_of_frame(machine, version):
    process = run_script(machine, python(version), KINDS_OF_FRAME)
    threads = Reader(machine, process.pid).until_it_shows(*reports_of(process, 5))
    assert [t["id"] for t in threads if t["is_main"]] == [process.pid]
    own_files = {str(machine.folder / "train.py"), "/\U0001f40d.py"}
    frames = [frame for thread in threads for frame in thread["frames"]]
    assert {file for _, file, _, is_library in frames if not is_library} == own_files

    if version in PY_SPY_VERSIONS:
        spy = Path(sys.executable).with_name("py-spy")
        dump = json.loads(output_of(spy, "dump", "--json", "--pid", str(process.pid)))
        theirs = [[(f["name"], f["filename"], f["line"]) for f in t["frames"]] for t in dump]
        theirs = [[frame for frame in stack if frame[1] != "__init__"] for stack in theirs]  # shims
        ours = [[tuple(frame[:3]) for frame in t["frames"]] for t in threads]
        assert sorted(ours) == sorted(theirs)


@every_version
def test_a_thread_that_is_blocked_between_frames(machine, version):
    code = """
import functools
class Slow:
    __del__ = staticmethod(functools.partial(time.sleep, 600))
def returns():
    slow = Slow()
    print(flush=True)
def main():
    returns()
main()"""
    process = run_script(machine, python(version), code)
    process.stdout.readline()
    until(lambda: ") S" in Path(f"/proc/{process.pid}/stat").read_text())
    [thread] = Reader(machine, process.pid).threads()
    assert [frame[0] for frame in thread["frames"]][-2:] == ["main", "<module>"]


@pytest.mark.parametrize(("version", "depth"), [("3.9", 900), ("3.13", 50_000)])
def test_deep_recursion_loses_its_middle(machine, version, depth):
    code = f"""
sys.setrecursionlimit(10**6)
def descend(depth):
    descend(depth - 1) if depth else block()
descend({depth})"""
    process = run_script(machine, python(version), code)
    [thread] = Reader(machine, process.pid).until_it_shows(*reports_of(process))
    names = [frame[0] for frame in thread["frames"]]
    assert names == ["block", *["descend"] * (MOST_FRAMES - 2), "<module>"]


def test_the_main_thread_is_kept_among_many(machine):
    process = run_script(machine, python("3.12"), "for _ in range(300): start(block)\nblock()")
    reports_of(process, 301)
    reader = Reader(machine, process.pid)
    threads = until(lambda: len(found := reader.threads()) == MOST_THREADS and found)
    assert [thread["id"] for thread in threads if thread["is_main"]] == [process.pid]


@every_version
def test_the_thread_that_forked_is_the_childs_main_one(machine, version):
    code = "start(lambda: os.fork() or block())\ntime.sleep(600)"
    [report] = reports_of(run_script(machine, python(version), code))
    [thread] = Reader(machine, report["id"]).until_it_shows(report)
    assert thread["is_main"]


@every_version
def test_code_that_takes_the_place_of_other_code(machine, version):
    code = """
for number in range(10, 30):
    scope = {"report": report, "sys": sys}
    source = f"def f{number}():{chr(10) * number} report(sys._getframe()); sys.stdin.readline()"
    exec(compile(source, f"/file{number}.py", "exec"), scope)
    scope.pop(f"f{number}")()"""
    process = run_script(machine, python(version), code)
    reader = Reader(machine, process.pid)
    for number in range(10, 30):
        [thread] = reader.until_it_shows(*reports_of(process))
        assert thread["frames"][0] == [f"f{number}", f"/file{number}.py", number + 1, False]
        os.write(process.stdin.fileno(), b"\n")


TIGHT_LOOP = """\
def leaf_a(x): return x * x + x * x + x * x
def leaf_b(x): return x * x + x * x + x * x
def shared(leaf): return leaf(3)
def a(): return shared(leaf_a)
def b(): return shared(leaf_b)
def numbers():
    while True: yield leaf_a(3)
def main(source):
    while True:
        a()
        b()
        next(source)
print(flush=True); main(numbers())
"""
CALLS = {10: ["a", "shared", "leaf_a"], 11: ["b", "shared", "leaf_b"], 12: ["numbers", "leaf_a"]}


@every_version
def test_a_tight_loop_gives_no_impossible_stack(machine, version):
    process = launch(machine, python(version), "-c", TIGHT_LOOP)
    reader = Reader(machine, process.pid)
    until(lambda: any(len(thread["frames"]) > 1 for thread in reader.threads()))
    lines, leaves = collections.Counter(), set()
    has_leaves = version not in ("3.9", "3.10")  # where calls this short go to the calling line

    def has_seen_every_call():
        for thread in (thread for read in reader.reads(5000) for thread in read["threads"]):
            module, *frames = reversed(thread["frames"])
            line = frames[0][2] if frames else 0
            names = [frame[0] for frame in frames]
            assert module == ["<module>", "<string>", 13, False]
            assert names == ["main", *CALLS.get(line, [])][: len(names)], frames
            lines[line] += 1
            leaves.update(names[3:])
        is_fair = all(lines[line] > lines.total() / 10 for line in CALLS)
        return is_fair and lines.total() >= 4000 and (len(leaves) == 2 or not has_leaves)

    until(has_seen_every_call, lambda: (lines, leaves))


def test_whose_code_each_file_is(machine):
    is_library = {
        "/home/ann/train.py": False,
        "/home/ann/python3/lib.py": False,
        "/tmp/ipykernel_41/2891.py": False,
        "<ipython-input-3-9f2c>": False,
        "<stdin>": False,
        "/venv/site-packages/torch/optim.py": True,
        "/usr/local/dist-packages/six.py": True,
        "/usr/lib64/python3.12/queue.py": True,
        "<frozen runpy>": True,
        "<eval_with_key>.4": True,
        "<string>": True,
        "/tmp/torchinductor_ann/kernel.py": True,
        f"/cache/ab/cab{'x' * 49}.py": True,
    }
    code = f"""
class Name(str): pass
call = block
for file in {list(is_library)}:
    call = eval(compile("lambda: call()", "", "eval"), {{"call": call}})
    call.__code__ = call.__code__.replace(co_filename=Name(file))
start(call)
block()"""
    process = launch(machine, python("3.12"), "-c", BLOCK + code)
    main, other = Reader(machine, process.pid).until_it_shows(*reports_of(process, 2))
    assert [frame[1::2] for frame in main["frames"]] == [["<string>", False]] * 2
    assert other["frames"][0][1::2] == ["<string>", False]
    assert dict(frame[1::2] for frame in other["frames"][1:-3]) == is_library


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_a_container_whose_python_is_hidden_and_deleted(machine, version):
    """The copy of the program lives only in the container's own mount."""
    hidden = machine.folder / "hidden"
    hidden.mkdir()
    setup = (
        f"mount -t tmpfs none {hidden} && cp {python(version)} {hidden}/trainer"
        f' && PYTHONHOME={python(version).parents[1]} exec "$@"'
    )
    prefix = [*unshare("-mpf", "--mount-proc"), "sh", "-c", setup, "sh"]
    code = "os.remove(sys.executable)\nos.mkfifo(sys.executable)\nstart(block)\nblock()"
    outer = run_script(machine, hidden / "trainer", code, prefix)
    main, other = sorted(reports_of(outer, 2), key=lambda report: report["id"])
    [pid] = children_of(outer.pid)
    [thread_id] = {int(name) for name in os.listdir(f"/proc/{pid}/task")} - {pid}

    assert main["id"] == 1
    Reader(machine, pid).until_it_shows(main | {"id": pid}, other | {"id": thread_id})
    Reader(machine, 1, proc=f"/proc/{pid}/root/proc").until_it_shows(main, other)


EMBEDDER = """
#include <Python.h>
int main(int argc, char **argv)
{
    Py_Initialize();
    return PyCode_Check(Py_None) || PyRun_SimpleString(argv[1]);
}
"""


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_libpython_in_another_program(machine, version):
    """The program is not PIE, so the linker moves PyCode_Type into it."""
    home = python(version).parents[1]
    library = shutil.copy(home / f"lib/libpython{version}.so.1.0", machine.folder)
    program = machine.folder / "embedder"
    flags = ["-no-pie", "-fno-pie", f"-I{headers_of(version)}", f"-Wl,-rpath,{machine.folder}"]
    output_of("cc", *flags, "-xc", "-", "-xnone", library, "-o", program, input=EMBEDDER)
    process = launch(machine, "env", f"PYTHONHOME={home}", program, BLOCK + "block()")
    [report] = reports_of(process)
    os.remove(library)
    Reader(machine, process.pid).until_it_shows(report)


def test_the_systems_python(machine):
    """Debian's is stripped, and not PIE."""
    process = run_script(machine, "/usr/bin/python3", KINDS_OF_FRAME)
    Reader(machine, process.pid).until_it_shows(*reports_of(process, 5))


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.execv(sys.executable, [sys.executable])"])
def test_a_process_that_ends_or_becomes_another(machine, ending):
    process = run_script(machine, python("3.11"), f"input()\n{ending}")
    reader = Reader(machine, process.pid)
    assert reader.threads()
    os.write(process.stdin.fileno(), b"\n")
    assert "it has ended" in until(lambda: reader.reads(1)[0].get("error"))


VFORK = """
#include <unistd.h>
void spawn(void)
{
    char byte;
    if (!vfork() && write(1, "\\n", 1) && read(0, &byte, 1))
        execl("/bin/cat", "cat", NULL);
}
"""


def test_a_child_of_vfork_does_not_keep_its_parents_stacks(machine):
    library = machine.folder / "spawn.so"
    output_of("cc", "-shared", "-fPIC", "-xc", "-", "-o", library, input=VFORK)
    code = f"import ctypes\nctypes.CDLL('{library}').spawn()\nblock()"
    process = run_script(machine, python("3.12"), code)
    process.stdout.readline()
    reader = Reader(machine, *children_of(process.pid))
    assert reader.threads()
    os.write(process.stdin.fileno(), b"\n")
    assert "another program" in until(lambda: reader.reads(1)[0].get("error"))


IMPOSTOR = """
#include <stdio.h>
#include <string.h>
#include <unistd.h>
char text[250], _PyRuntime[4096];
void Py_GetVersion(void) {}
DEFINITIONS
int main(void) { strcpy(text, "TEXT (main)"); puts(""); fflush(stdout); pause(); }
"""


@pytest.mark.parametrize(
    ("definitions", "text", "words"),
    [
        ("", "2.7.18", "Python 2.7.18, and only"),
        ("", "3.8.20", "Python 3.8.20, and only"),
        ("", "3.10.0rc1", "Python 3.10.0rc1, and only"),
        ("long Py_Version = 0x030F00B2;", "", "Python 3.15.0b2, and only"),
        ("long Py_Version = 0x031001F0;", "", "Python 3.16.1, and only"),
        ("long Py_Version = 0x030D02F0;", "", "build of Python 3.13.2 whose"),
        ("int PyModule_Create2TraceRefs;", "3.9.2", "build of Python 3.9.2 whose"),
    ],
)
def test_other_versions_are_refused_by_name(machine, definitions, text, words):
    program = machine.folder / "impostor"
    source = IMPOSTOR.replace("DEFINITIONS", definitions).replace("TEXT", text)
    flags = ["-rdynamic", "-Wl,--hash-style=sysv"]  # real interpreters have the other style
    output_of("cc", *flags, "-xc", "-", "-o", program, input=source)
    answer = refusal(machine, launch(machine, program).pid)
    assert words in answer["error"]
    assert answer["cause"] == "other"


def test_a_process_without_python(machine):
    assert refusal(machine, machine.process("python").pid)["cause"] == "no_python"


def test_a_process_that_may_not_be_read(machine):
    code = "import ctypes\nctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE\nblock()"
    process = run_script(machine, python("3.12"), code)
    reports_of(process)
    prefix = ["setpriv", "--bounding-set", "-sys_ptrace"] if os.geteuid() == 0 else []
    assert refusal(machine, process.pid, prefix=prefix)["cause"] == "denied"
