"""Paints an emulated terminal's screen. Needs fontconfig and the DejaVu fonts."""

import subprocess
from functools import cache

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

# A cell of DejaVu Sans Mono at this size, in which its box lines meet.
SIZE, WIDTH, HEIGHT, BASELINE = 20, 12, 23, 18
INK, PAPER = "#d0d0d0", "#1c1c1c"
NAMED = {"brown": "#c9a510", "blue": "#5f87d7", "green": "#5faf5f", "red": "#d75f5f"}


@cache
def font(character: str, is_bold: bool) -> ImageFont.FreeTypeFont:
    weight = "bold" if is_bold and not "─" <= character <= "▟" else "regular"
    pattern = f"DejaVu Sans Mono:{weight}:color=false:charset={ord(character):x}"
    path = subprocess.check_output(["fc-match", "--format=%{file}", pattern], text=True)
    return ImageFont.truetype(path, SIZE)


def colour(name: str, default: str) -> str:
    name = name.removeprefix("bright")
    if name == "default":
        return default
    return NAMED.get(name, name if name in ImageColor.colormap else f"#{name}")


def paint(screen: pyte.Screen) -> Image.Image:
    image = Image.new("RGB", (screen.columns * WIDTH, screen.lines * HEIGHT))
    draw = ImageDraw.Draw(image)
    glyphs = []
    for line in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[line][column], column * WIDTH, line * HEIGHT
            ink, paper = colour(cell.fg, INK), colour(cell.bg, PAPER)
            if cell.reverse:
                ink, paper = paper, ink
            draw.rectangle((x, y, x + WIDTH, y + HEIGHT), fill=paper)
            if cell.underscore:
                draw.line((x, y + HEIGHT - 2, x + WIDTH, y + HEIGHT - 2), fill=ink)
            if cell.data.strip():
                glyphs.append((x, y + BASELINE, cell, ink))
    # After every background, since a wide glyph reaches into the next cell.
    for x, y, cell, ink in glyphs:
        draw.text((x, y), cell.data, ink, font(cell.data[0], cell.bold), anchor="ls")
    return image
