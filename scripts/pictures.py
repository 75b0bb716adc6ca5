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

from PIL import Image
from screenshot import capture, paint

ROOT = Path(__file__).resolve().parent.parent
WARPTOP = str(ROOT / "build/warptop")


@contextlib.contextmanager
def demo_server(address: str) -> Iterator[None]:
    command = [WARPTOP, "serve", "--demo", "--show-commands", "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        time.sleep(0.3)
        try:
            yield
        finally:
            server.terminate()


def picture_of_page(folder: str) -> Image.Image:
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1280,1080"]
    files = [f"--user-data-dir={folder}", f"--screenshot={folder}/page.png"]
    with demo_server("9101"):
        command = ["chromium", *flags, *files, "--virtual-time-budget=900", "http://127.0.0.1:9101"]
        subprocess.run(command, check=True, capture_output=True)
    return Image.open(io.BytesIO(Path(folder, "page.png").read_bytes()))


def main() -> None:
    if sys.argv[1:] != ["isolated"]:
        script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@" isolated'
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", sys.executable, __file__])
    with tempfile.TemporaryDirectory() as folder:
        pictures = {
            "screenshot": paint(capture(f"{WARPTOP} --demo", 136, 40, []), "dark"),
            "page": picture_of_page(folder),
        }
    for name, picture in pictures.items():
        picture.convert("RGB").quantize(128).save(ROOT / f"docs/{name}.png", optimize=True)


if __name__ == "__main__":
    main()
