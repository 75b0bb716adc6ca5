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
BASIC_COLORS = {
    "black": "000000",
    "red": "cc3333",
    "green": "22aa44",
    "brown": "bb9911",
    "blue": "3366dd",
    "magenta": "aa44bb",
    "cyan": "11aabb",
    "white": "d0d0d0",
}
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]  # by bit
THEMES = {"dark": ("#d8dadf", "#14161b"), "light": ("#1c1e22", "#ffffff")}


def capture(
    command: str, width: int, height: int, keys: list[str], seconds: float = 2
) -> pyte.Screen:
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
        time.sleep(seconds)
        for key in keys:
            tmux("send-keys", key)
            time.sleep(0.3)
        text = tmux("capture-pane", "-p", "-e", "-N")
        tmux("kill-server")
    screen = pyte.Screen(width, height)
    pyte.Stream(screen).feed(text.removesuffix("\n").replace("\n", "\r\n"))
    return screen


def filled_boxes(glyph: str) -> list[tuple[float, float, float, float]]:
    """What terminals fill for blocks and braille, without a font: shares of the cell's sides."""
    if "▁" <= glyph <= "█":
        return [(0, 1 - (ord(glyph) - ord("▀")) / 8, 1, 1)]
    if "▉" <= glyph <= "▏":
        return [(0, 0, (ord("▐") - ord(glyph)) / 8, 1)]
    if "⠁" <= glyph <= "⣿":
        dots = [dot for bit, dot in enumerate(BRAILLE_DOTS) if ord(glyph) >> bit & 1]
        return [(x / 2 + 0.1, y / 4 + 0.05, x / 2 + 0.4, y / 4 + 0.2) for x, y in dots]
    return [(0, 0, 1, 0.5)] if glyph == "▀" else []


def color_of(name: str, default: str) -> str:
    return (
        default if name == "default" else "#" + BASIC_COLORS.get(name.removeprefix("bright"), name)
    )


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
            color, ground = color_of(cell.fg, ink), color_of(cell.bg, paper)
            if cell.reverse:
                color, ground = ground, color
            if ground != paper:
                draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), ground)
            boxes = filled_boxes(cell.data)
            for left, top, right, bottom in boxes:
                corner = (x + round(right * CELL_WIDTH) - 1, y + round(bottom * CELL_HEIGHT) - 1)
                draw.rectangle((x + left * CELL_WIDTH, y + top * CELL_HEIGHT, *corner), color)
            if not boxes:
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
