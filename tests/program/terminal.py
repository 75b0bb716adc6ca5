"""The live view in a real terminal: a tmux server of its own, with a shell that runs warptop."""

import shlex
import subprocess
import tempfile

from harness import children_of, is_running, until

PROMPT = "shell>"


class Terminal:
    def __init__(self, machine, arguments, size=(80, 24), env=None, ready="quit", program=None):
        self.sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.env = machine.env | {"PS1": PROMPT, "SHELL": "/bin/sh"}
        width, height = size
        shell = "exec bash --norc --noprofile"
        self.tmux("new-session", "-d", "-x", str(width), "-y", str(height), shell)
        self.shell_pid = int(self.ask("pane_pid"))
        settings = [
            f"{key}={value}" for key, value in ({"TERM": "tmux-256color"} | (env or {})).items()
        ]
        command = ["env", *settings, *(program or [str(machine.program)]), *map(str, arguments)]
        script = machine.folder / "command.sh"
        script.write_text("exec " + shlex.join(command))
        self.type(f"clear; sh {script}\n")
        if ready:
            self.wait_for(ready)
        self.has_own_screen = self.ask("alternate_on") == "1"

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.sockets.name}/s", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def lines(self, containing=""):
        return [line for line in self.text().splitlines() if containing in line]

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines()) if text in line)
        self.mouse(0, line.index(text) + 1, y + 1)

    def mouse(self, button, x, y):
        """Reports a press and its release in whichever protocol the program asked for."""
        if self.ask("mouse_sgr_flag") == "1":
            self.type(f"\033[<{button};{x};{y}M\033[<{button};{x};{y}m")
        else:
            codes = [button] if button >= 64 else [button, 3]
            self.type("".join(f"\033[M{chr(32 + c)}{chr(32 + x)}{chr(32 + y)}" for c in codes))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def until(self, condition):
        until(condition, self.text)

    def wait_for(self, *texts):
        self.until(lambda: all(text in self.text() for text in texts))

    def wait_without(self, text):
        """Text also vanishes when the program dies, which must not pass for success."""
        self.until(lambda: text not in self.text())
        has_left = self.has_own_screen and self.ask("alternate_on") != "1"
        is_alive = any(map(is_running, children_of(self.shell_pid)))
        assert is_alive, f"the live view has died:\n{self.text()}"
        assert not has_left, f"the live view has ended:\n{self.text()}"

    def escape(self, gone):
        """Waits for its effect, since a key that follows Esc at once would read as Alt."""
        self.press("Escape")
        self.wait_without(gone)

    def pid(self):
        return until(lambda: children_of(self.shell_pid))[0]

    def exit_code(self):
        self.until(lambda: not children_of(self.shell_pid))
        self.type("echo code=$?.\n")
        self.until(lambda: any(line.startswith("code=") for line in self.lines()))
        return int(next(line for line in self.lines() if line.startswith("code="))[5:-1])

    def close(self):
        self.tmux("kill-server")
        self.sockets.cleanup()
