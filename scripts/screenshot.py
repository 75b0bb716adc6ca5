"""Pictures a command in a real terminal (tmux). `make pictures` makes the README's with it."""

import argparse
import os
import subprocess
import tempfile
import time

import pyte
from PIL import Image, ImageDraw, ImageFont

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono{}.ttf"
CELL_WIDTH, CELL_HEIGHT, MARGIN = 10, 20, 12
THEMES = {"dark": ("#d8dadf", "#14161b"), "light": ("#1c1e22", "#ffffff")}


def capture(command: str, width: int, height: int, keys: list[str]) -> pyte.Screen:
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"LANG": "C.UTF-8", "XDG_CONFIG_HOME": folder}

        def tmux(*arguments: str) -> str:
            prefix = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
            return subprocess.check_output([*prefix, *arguments], env=env, encoding="utf-8")

        tmux(
            "new-session",
            "-d",
            "-x",
            str(width),
            "-y",
            str(height),
            f"TERM=tmux-256color {command}",
        )
        time.sleep(2)
        for key in keys:
            tmux("send-keys", key)
            time.sleep(0.3)
        text = tmux("capture-pane", "-p", "-e", "-N")
        tmux("kill-server")
    screen = pyte.Screen(width, height)
    pyte.Stream(screen).feed(text.removesuffix("\n").replace("\n", "\r\n"))
    return screen


def block_shape(glyph: str) -> tuple[float, float] | None:
    """The share of a cell's width and height that a block fills, as terminals draw it."""
    if glyph and "▁" <= glyph <= "█":
        return 1, (ord(glyph) - ord("▀")) / 8
    return ((ord("▐") - ord(glyph)) / 8, 1) if glyph and "▉" <= glyph <= "▏" else None


def paint(screen: pyte.Screen, theme: str) -> Image.Image:
    ink, paper = THEMES[theme]
    size = (screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, paper)
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(FONT.format(weight), 16) for weight in ("", "-Bold")]
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            bottom = y + CELL_HEIGHT - 1
            color = ink if cell.fg == "default" else f"#{cell.fg}"
            if cell.reverse:
                draw.rectangle((x, y, x + CELL_WIDTH - 1, bottom), color)
                color = paper
            if shape := block_shape(cell.data):
                draw.rectangle(
                    (x, bottom + 1 - shape[1] * CELL_HEIGHT, x + shape[0] * CELL_WIDTH - 1, bottom),
                    color,
                )
            else:
                draw.text((x, y), cell.data, color, fonts[cell.bold])
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("output")
    parser.add_argument("--size", type=int, nargs=2, default=[136, 40], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--keys", nargs="*", default=[])
    parser.add_argument("--theme", choices=THEMES, default="dark")
    options = parser.parse_args()
    screen = capture(options.command, options.size[0], options.size[1], options.keys)
    paint(screen, options.theme).save(options.output, optimize=True)


if __name__ == "__main__":
    main()
