"""`warptop run` serves the stacks that Yama lets only it read."""

import contextlib
import os
import signal
import socket
import struct
import sys
from pathlib import Path

import pytest
from harness import children_of, h100, unshare, until, uses
from stack_reading import Frame, Reader, at, compiled, own, start_job, status_of, yama

PYTHON_JOB = [sys.executable, "-c", "import os; print(os.getpid(), flush=True); input()"]
PYTHON_STACK = [Frame("<module>", "<string>", 1, False)]


def start_under_run(machine, *command, prefix=(), scope=1):
    command = [*prefix, machine.program, "run", "-q", "--", *command]
    return start_job(machine, *command, env=machine.env | yama(machine, scope))


def refused_reader(machine, pid, *words, scope=1):
    return Reader(machine, pid, *words, env=yama(machine, scope))


def threads_of(reader):
    return reader.until(lambda result: result.get("threads"))


def descriptors_of(pid):
    links = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links[link] = os.readlink(link)
    return links


def socket_file_of(run):
    def find():
        return [item for item in descriptors_of(run.pid).items() if "warptop-stacks" in item[1]]

    return until(find)[0]


def ask(run, pid, version=1):
    """Returns the reply, which is empty if the connection is closed."""
    with socket.socket(socket.AF_UNIX) as connection:
        link = str(socket_file_of(run)[0])
        until(lambda: connection.connect_ex(link) == 0)
        connection.sendall(struct.pack("3i", version, pid, 0))
        return connection.recv(1 << 16)


def test_python_stacks_come_through_run_and_only_so(machine):
    _, alone = start_job(machine, *PYTHON_JOB)
    assert "problem" in refused_reader(machine, alone, "python").read()

    _, pid = start_under_run(machine, "sh", "-c", '"$@"; true', "sh", *PYTHON_JOB)
    expected = [{"id": pid, "is_main": True, "frames": PYTHON_STACK}]
    assert threads_of(refused_reader(machine, pid, "python")) == expected


def test_native_stacks_come_through_run_for_an_orphan_too(machine):
    program = compiled(machine, "job.c", "-g")
    run, pid = start_under_run(machine, "sh", "-c", f"exec 3<&0; ({program} <&3 &); sleep 600")
    until(lambda: status_of(pid, "PPid") == str(run.pid))
    frames = refused_reader(machine, pid, "native").main_in("load_batch")
    assert own(frames) == [at("job.c", mark) for mark in ("await_line", "load_batch", "main")]


@pytest.mark.unsanitized
def test_why_names_the_line_of_a_job_under_run(machine):
    _, pid = start_under_run(machine, compiled(machine, "job.c", "-g"))
    machine.show(h100(processes=[uses(pid, sm=0)]))
    why = ["why", "-p", pid, "--native", "--window", 2]
    line = f"job.c:{at('job.c', 'await_line').line} await_line"
    until(lambda: line in machine.run(*why, env=yama(machine), code=None).stdout)


def test_run_is_reached_in_other_network_pid_and_mount_namespaces(machine):
    container = [*unshare("-npf", "--mount-proc"), "sh", "-c", '"$@"; true', "sh"]
    outer, _ = start_under_run(machine, *PYTHON_JOB, prefix=container)
    [run] = children_of(*children_of(outer.pid))
    [pid] = [child for child in children_of(run) if status_of(child, "Name").startswith("python")]
    expected = [{"id": pid, "is_main": True, "frames": PYTHON_STACK}]
    assert threads_of(refused_reader(machine, pid, "python")) == expected


def test_run_passes_on_a_refusal_of_its_own(machine):
    run, pid = start_under_run(machine, *PYTHON_JOB, scope=3)
    socket_file_of(run)
    reader = refused_reader(machine, pid, "python")
    reader.until(lambda result: "Yama scope 3" in result["problem"])


def test_only_descendants_are_served(machine):
    run, pid = start_under_run(machine, *PYTHON_JOB)
    _, stranger = start_job(machine, *PYTHON_JOB)
    assert b"<module>" in ask(run, pid)
    for other in stranger, run.pid, os.getpid(), 0, -1:
        assert b"did not start it" in ask(run, other)
    assert b"does not understand" in ask(run, pid, version=2)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_only_the_same_user_is_served(machine):
    run, pid = start_under_run(machine, *PYTHON_JOB)
    assert ask(run, pid)
    _, reply = machine.python(f"""
import contextlib, socket
file = os.open("{socket_file_of(run)[0]}", os.O_PATH)
os.chmod(f"/proc/self/fd/{{file}}", 0o777)
os.seteuid(1234)
connection = socket.socket(socket.AF_UNIX)
connection.connect(f"/proc/self/fd/{{file}}")
print(len(connection.recv(1)))""")
    assert reply == 0


@pytest.mark.unsanitized
def test_serving_leaves_nothing_behind(machine):
    run, pid = start_under_run(machine, compiled(machine))
    assert socket_file_of(run)[1].endswith(" (deleted)")
    assert sorted(link.name for link in descriptors_of(pid)) == ["0", "1", "2"]
    assert status_of(run.pid, "Threads") == "1"

    reader = refused_reader(machine, pid, "native")
    reader.main_in("load_batch")
    reader.process.communicate()
    until(lambda: status_of(run.pid, "Threads") == "1")


@pytest.mark.parametrize("ending", [7, -signal.SIGTERM])
def test_native_reads_change_neither_signals_nor_the_exit_status(machine, ending):
    run, pid = start_under_run(machine, compiled(machine), "signals")
    socket_file_of(run)
    refused_reader(machine, pid, "native", "forever").read()
    run.stdin.write("\n")
    assert run.stdout.readline() == "0\n"
    if ending < 0:
        run.terminate()
    else:
        run.stdin.write("\n")
    assert run.wait() == ending


def test_ctrl_z_is_neither_missed_nor_imagined_during_native_reads(machine):
    """A process group ignores Ctrl-Z unless it has a parent in its session, such as a shell."""
    shell = [
        sys.executable,
        "-c",
        "import subprocess, sys; subprocess.run(sys.argv[1:], process_group=0)",
    ]
    _, pid = start_under_run(machine, compiled(machine), prefix=shell)
    run = int(status_of(pid, "PPid"))
    machine.leftovers.callback(os.killpg, run, signal.SIGKILL)
    reader = refused_reader(machine, pid, "native")
    for _ in range(30):
        reader.main_in("load_batch")
    assert status_of(run, "State") != "T"

    refused_reader(machine, pid, "native", "forever").read()
    for _ in range(10):
        os.kill(pid, signal.SIGTSTP)
        until(lambda: status_of(run, "State") == "T")
        os.killpg(run, signal.SIGCONT)
        until(lambda: status_of(pid, "State") == status_of(run, "State") == "S")


def test_a_run_that_does_not_answer_is_asked_again_later(machine):
    run, pid = start_under_run(machine, *PYTHON_JOB)
    reader = refused_reader(machine, pid, "python")
    threads_of(reader)
    run.send_signal(signal.SIGSTOP)
    os.waitpid(run.pid, os.WUNTRACED)
    assert "does not answer" in reader.read()["problem"]
    run.send_signal(signal.SIGCONT)
    threads_of(reader)
    run.kill()
    run.wait()
    assert "closed the connection" in reader.read()["problem"]


@pytest.mark.parametrize(
    ("reply", "listens_itself", "problem"),
    [
        (struct.pack("3i", 1, 4, 0), True, None),
        (struct.pack("3i", 1, 4, 0), False, "Yama scope 3"),
        (struct.pack("3i", 2, 4, 0), True, "another version"),
        (struct.pack("2i", 1, 1 << 30), True, "another version"),
        (struct.pack("3i", 1, 4, 1000), True, "a bad reply"),
    ],
)
def test_what_an_ancestor_sends_is_checked(machine, reply, listens_itself, problem):
    _, pid = machine.python(f"""
import socket, subprocess, threading
os.chdir("{machine.folder}")
server = socket.socket(socket.AF_UNIX)
server.bind("warptop-stacks-0")
file = os.open("warptop-stacks-0", os.O_PATH)
server.listen()
if not {listens_itself}:
    subprocess.Popen(["/bin/true"], preexec_fn=server.listen).wait()
def serve():
    connection = server.accept()[0]
    while connection.recv(12):
        connection.sendall({reply})
threading.Thread(target=serve).start()
print(subprocess.Popen(["/bin/sleep", "600"]).pid)""")
    result = refused_reader(machine, pid, "native", scope=3).read()
    assert problem in result["problem"] if problem else result == {"threads": []}
