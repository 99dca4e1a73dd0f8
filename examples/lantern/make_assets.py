#!/usr/bin/env python3
"""Draws Lantern's two sheets into assets/. The map and its tileset are Tiled's files, and are edited there."""

from __future__ import annotations

import random
import struct
import zlib
from pathlib import Path

SIDE = 16
Cell = list[list[int]]
INK = {".": 0, "h": 0xE0B030FF, "l": 0xFFFFE0FF, "f": 0xF0C8A0FF, "e": 0x202030FF, "c": 0x4070C0FF, "b": 0x604028FF}
INK |= {"g": 0x40C0FFFF, "r": 0xFF6020FF, "y": 0xFFD040FF, "w": 0xA07848FF}

MINER = "..hh.. .hhhhl hhhhhh .fffe. .ffff. cccccc fccccf"
GEM = ".gggg. {}ggg gggggg .gggg. ..gg.. ......"
TORCH = "{} .ryr. .ryr. ..b.. ..b.. ..b.. ....."


def drawn(art: str, scale: int) -> Cell:
    """Rows of letters, enlarged, and set at the bottom middle of a cell."""
    rows = [[INK[letter] for letter in row for _ in range(scale)] for row in art.split() for _ in range(scale)]
    left = (SIDE - len(rows[0])) // 2
    return [[0] * SIDE] * (SIDE - len(rows)) + [([0] * left + row + [0] * SIDE)[:SIDE] for row in rows]


def bricks(color: int, seed: int) -> Cell:
    dice = random.Random(seed)

    def shade(x: int, y: int) -> int:
        is_joint = y % 8 == 7 or (x + y // 8 * 8) % SIDE == 0
        share = 0.6 if is_joint else dice.uniform(0.85, 1)
        return int.from_bytes(bytes(int(part * share) for part in color.to_bytes(3, "big")) + b"\xff", "big")

    return [[shade(x, y) for x in range(SIDE)] for y in range(SIDE)]


def save(name: str, cells: list[Cell]) -> None:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    rows = (b"\0" + b"".join(struct.pack(f">{SIDE}I", *cell[y]) for cell in cells) for y in range(SIDE))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE * len(cells), SIDE, 8, 6, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(rows), 9))
    (Path(__file__).parent / "assets" / name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


if __name__ == "__main__":
    ledge = drawn("wwwwwwww bbbbbbbb .b....b. " + "........ " * 5, 2)
    torches = [drawn(TORCH.format(tip), 2) for tip in (".r...", "...r.")]
    save("tiles.png", [bricks(0x403848, 1), bricks(0xA89888, 2), ledge, *torches])
    miners = [drawn(f"{MINER} {legs}", 2) for legs in (".b..b.", "b....b")]
    save("actors.png", [*miners, *(drawn(GEM.format(glint), 2) for glint in ("glg", "ggl"))])
