#!/usr/bin/env python3
"""Draws and synthesises everything in assets/. It needs only Python's standard library."""

from __future__ import annotations

import math
import random
import struct
import wave
import zlib
from collections.abc import Callable
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"
RATE = 11025

INK = {
    "w": 0xFFFFFF, "i": 0x9BE8FF, "b": 0x4A9BE8, "B": 0x27479B, "y": 0xFFD35C, "o": 0xFF8A3C, "O": 0xA8482A,
    "r": 0xFF5C8A, "R": 0xA82A68, "p": 0xFFB8D2, "g": 0x6DFFB0, "G": 0x22A877, "t": 0x14605C, "v": 0xB9A8FF,
    "V": 0x6A4FC8, "k": 0x1B1540, "s": 0x4A4478,
}

# The left half of each sprite, by rows; the right half is its mirror image.
WASP = """
    ........ ........ .i...... .ii...Oo .iii.Ooy ..iiiOkk ...bbOyy .....Okk
    ....Ooyy ...Oorwy ...O.ook ......O. .....O..
"""
WASP_UP = """
    ........ ........ ........ ......Oo .....Ooy .iiiiOkk iiibbOyy .bb..Okk
    ....Ooyy ...Oorwy ...O.ook ......O. ......O.
"""
JELLY = """
    ........ ........ .....Rrr ...Rrrpp ..Rrrppp ..Rrwwrr .Rrrwkrr .Rrrrrrr
    .RRRRRRR ..r..r.. ..r..r.. .r..r... .r..r... ..p..p..
"""
JELLY_UP = """
    ........ ........ ........ ....Rrrr ..Rrrppp .Rrrwwrp Rrrrwkrr Rrrrrrrr
    .RRRRRRR ..r..r.. ...r..r. ...r..r. ..r..r.. ..p..p..
"""
CRAB = """
    ........ ........ ...t..t. ...tGGGG ..tGgggg tGGggggg t.Ggwwgg .tGgrwgg
    .GtGGGGG GgG.ttGk Ggg...tt g.g..... g.g.....
"""
CRAB_UP = """
    ........ ........ ..t..t.. ...tGGGG ..tGgggg .GGggggg ttGgwwgg .tGgrwgg
    .GtGGGGG GgG.ttGk Ggg...tt .gg..... .g......
"""
QUEEN = """
    ....y..y ....yy.y ....oyyr .V..Vvvv VvV.Vvvv VvVVvvvv VvvVkkvv .VvVrwkv
    .VvVkrkv ..VVvvvv ..VsVvwk .Vv.sVkk .Vv..sVV ..v...w. ..w.....
"""
QUEEN_UP = """
    ....y..y ....yy.y V...oyyr VV..Vvvv VvV.Vvvv VvVVvvvv .VvVkkvv .VvVywkv
    ..VVkykv ..VVvvvv ..VsVvwk .Vv.sVkr Vv...sVV Vv....w. w.......
"""
HULL = """
    .......w .......i ......bi ......bw .....Bbk .r...Bik .i..BbiB .i.Bbiii
    .bBbiwii BbbiiwbB Bbii.BbB BbB..sss
"""
GEM = """
    ........ ........ ........ .......g ......gw .....Ggw ....Gggw ....tGgg
    .....tGg ......tG .......t
"""
GEM_UP = """
    ........ ........ ........ .......w ......ww .....gww ....ggww ....Gggw
    .....Ggg ......Gg .......G
"""
HEART = """
    ........ ........ ....rr.. ...rwpr. ..rrprrr ..rrrrrr ..Rrrrrr ...Rrrrr
    ....Rrrr .....Rrr ......Rr .......R
"""
EMPTY_HEART = HEART.translate(str.maketrans("rwpR", "sssk"))


def write_png(name: str, width: int, height: int, color_at: Callable[[int, int], int | None]) -> None:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    colors = [[color_at(x, y) for x in range(width)] for y in range(height)]
    palette = [None, *sorted({color for row in colors for color in row if color is not None})]
    rows = b"".join(bytes([0] + [palette.index(color) for color in row]) for row in colors)
    (ASSETS / name).parent.mkdir(parents=True, exist_ok=True)
    (ASSETS / name).write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0))
        + chunk(b"PLTE", b"".join((color or 0).to_bytes(3, "big") for color in palette))
        + chunk(b"tRNS", b"\0")
        + chunk(b"IDAT", zlib.compress(rows, 9))
        + chunk(b"IEND", b"")
    )


def sheet(x: int, y: int) -> int | None:
    whole = [WASP, WASP_UP, JELLY, JELLY_UP, CRAB, CRAB_UP, QUEEN, QUEEN_UP]
    whole += [HULL + "B.....oy .......o", HULL + "B.....yw ......oy .......o", GEM, GEM_UP, HEART]
    halves = [(half, half) for half in whole] + [(HEART, EMPTY_HEART), (EMPTY_HEART, EMPTY_HEART), ("", "")]
    rows = halves[y // 16 * 8 + x // 16][x % 16 // 8].split()
    return INK.get(rows[y % 16][min(x % 16, 15 - x % 16)]) if y % 16 < len(rows) else None


def dither(ramp: list[int], level: float, x: int, y: int) -> int:
    threshold = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5][y % 4 * 4 + x % 4] / 16
    return ramp[max(0, min(len(ramp) - 1, int(level * (len(ramp) - 1) + threshold)))]


def nebula(x: int, y: int) -> int:
    """Repeats every 240 rows, so that it can scroll."""
    u, v = x / 320 * math.tau, y / 240 * math.tau
    for size in (1, 2, 3, 5, 8):
        u, v = u + 0.42 / size * math.sin(size * v + size), v + 0.42 / size * math.sin(size * u + 2 * size)
    cloud = math.sin(u + v + 0.6)
    violet = [0x07061A, 0x0E0A28, 0x170F38, 0x231448, 0x321A56, 0x452062]
    teal = [0x07061A, 0x080C24, 0x091530, 0x0A1F3C, 0x0C2A48]
    return dither(violet if cloud > 0 else teal, abs(cloud) ** 2.5 * (0.75 + 0.25 * math.sin(3 * v - u)), x, y)


def planet(x: int, y: int) -> int | None:
    u, v = (x - 70) / 36, (y - 45) / 36
    along, across = u * 0.95 - v * 0.31, u * 0.31 + v * 0.95
    orbit, inside = math.hypot(along, across * 3.6), u * u + v * v < 1
    if 1.35 < orbit < 1.9 and not 1.62 < orbit < 1.69 and (across > 0 or not inside):
        return dither([0x231A48, 0x3A2E66, 0x574682, 0x79629C], 0.55 - along * 0.25 + 0.1 * math.sin(orbit * 30), x, y)
    if inside:
        light = -0.6 * u - 0.45 * v + 0.55 * math.sqrt(1 - u * u - v * v)
        bands = 0.08 * math.sin(across * 14 + math.sin(along * 4))
        return dither([0x0B0920, 0x1A1440, 0x33205C, 0x582C70, 0x864078, 0xB4607C], light + bands, x, y)
    return None


def write_wav(name: str, seconds: float, sample_at: Callable[[float], float]) -> None:
    with wave.open(str(ASSETS / name), "wb") as file:
        file.setparams((1, 1, RATE, 0, "NONE", ""))
        file.writeframes(bytes(128 + round(120 * sample_at(i / RATE)) for i in range(int(seconds * RATE))))


def square(cycles: float) -> float:
    return 1 if cycles % 1 < 0.5 else -1


def triangle(cycles: float) -> float:
    return 4 * abs(cycles % 1 - 0.5) - 1


def noise() -> float:
    return random.uniform(-1, 1)


def hertz(note: int) -> float:
    return 440 * 2 ** ((note - 69) / 12)


def theme(t: float) -> float:
    step, into = int(t / 0.125), t % 0.125
    chord = [(57, 60, 64), (53, 57, 60), (48, 52, 55), (55, 59, 62)][step // 16]
    lead = chord[[0, 1, 2, 1, 2, 0, 2, 1][step % 8]] + (24 if step % 16 in (6, 12) else 12)
    bass = triangle(hertz(chord[0] - 12) * (t % 0.25)) * (1 - t % 0.25 * 4)
    hat = noise() * math.exp(-90 * into) * (step % 4 == 2)
    return 0.3 * triangle(hertz(lead) * into) * (1 - into * 8) + 0.45 * bass + 0.15 * hat


random.seed(1)
write_png("sheets/ships.png", 128, 32, sheet)
write_png("nebula.png", 320, 240, nebula)
write_png("planet.png", 140, 90, planet)
write_wav("shot.wav", 0.1, lambda t: 0.6 * square(1300 * t - 4500 * t * t) * (1 - 10 * t))
write_wav("boom.wav", 0.35, lambda t: (noise() + triangle(110 * t - 120 * t * t)) / 2 * math.exp(-11 * t))
write_wav("hurt.wav", 0.4, lambda t: (0.4 * square(260 * t - 280 * t * t) + 0.3 * noise()) * (1 - 2.5 * t))
write_wav("gem.wav", 0.28, lambda t: 0.6 * triangle(hertz([76, 79, 84, 88][int(t / 0.07)]) * t) * (1 - 3 * t))
write_wav("theme.wav", 8, theme)
