"""Makes the pictures of the docs, in a network namespace with nothing but loopback."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from made_up_day import made_up_day
from PIL import Image
from screenshot import capture, paint

ROOT = Path(__file__).resolve().parent.parent
WARPTOP = str(ROOT / "build/warptop")


@contextlib.contextmanager
def demo_server(options: list[str]) -> Iterator[None]:
    command = [WARPTOP, "serve", "--demo", "--show-commands", *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        time.sleep(0.3)
        try:
            yield
        finally:
            server.terminate()


def picture_of_page(folder: str, options: list[str], query: str, height: int) -> Image.Image:
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--window-size=1280,{height}"]
    files = [f"--user-data-dir={folder}", f"--screenshot={folder}/page.png"]
    url = f"http://127.0.0.1:9101/{query}"
    with demo_server(options):
        command = ["chromium", *flags, *files, "--virtual-time-budget=900", url]
        subprocess.run(command, check=True, capture_output=True)
    return Image.open(io.BytesIO(Path(folder, "page.png").read_bytes()))


def picture_of_past(folder: str) -> Image.Image:
    """The day ends before the server starts, so that the demo's own jobs are not in it."""
    end = int(time.time()) // 3600 * 3600 - 3600
    history = Path(folder, "history")
    history.mkdir()
    (history / "history.00001.jsonl.gz").write_bytes(made_up_day(end))
    since, until = (time.strftime("%FT%TZ", time.gmtime(at)) for at in (end - 86400, end))
    options = ["--history", str(history), "--interval", "60"]
    return picture_of_page(folder, options, f"?since={since}&until={until}", 670)


def main() -> None:
    if sys.argv[1:] != ["isolated"]:
        script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@" isolated'
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", sys.executable, __file__])
    with tempfile.TemporaryDirectory() as folder:
        pictures = {
            "screenshot": paint(capture(f"{WARPTOP} --demo", 150, 50, []), "dark"),
            "page": picture_of_page(folder, [], "", 1080),
            "past": picture_of_past(folder),
        }
    for name, picture in pictures.items():
        picture.convert("RGB").quantize(128).save(ROOT / f"docs/{name}.png", optimize=True)


if __name__ == "__main__":
    main()
