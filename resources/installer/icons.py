"""The icon in each system's format, drawn from the one SVG."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import resources

ICO_SIZES = (16, 24, 32, 48, 64, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def render_png(size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    buffer = QBuffer()
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer((resources.DIRECTORY / "icon.svg").read_bytes()).render(painter)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def render_ico() -> bytes:
    index = struct.pack("<3H", 0, 1, len(ICO_SIZES))
    images = b""
    for size in ICO_SIZES:
        image = render_png(size)
        offset = 6 + 16 * len(ICO_SIZES) + len(images)
        index += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(image), offset)
        images += image
    return index + images


def render_icns() -> bytes:
    def pack_chunk(chunk_type: bytes, data: bytes) -> bytes:
        return chunk_type + struct.pack(">I", 8 + len(data)) + data

    return pack_chunk(
        b"icns", b"".join(pack_chunk(chunk_type, render_png(size)) for chunk_type, size in ICNS_SIZES.items())
    )


def write_icons(directory: Path) -> None:
    for name, data in {"icon.png": render_png(256), "icon.ico": render_ico(), "icon.icns": render_icns()}.items():
        (directory / name).write_bytes(data)
