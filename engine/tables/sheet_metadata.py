"""What python-calamine does not report about a sheet: hidden rows, formulas without a result, and the extent.

It allocates every cell of a sheet's bounding box, and aborts the process if it can't, so the extent is checked first.
"""

import io
import posixpath
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from engine.core.cancellation import check_cancelled
from engine.core.errors import InputError
from engine.tables.limits import MAX_LINES, check_shape, is_too_sparse

_CHUNK_BYTES = 2**20
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d+)["']""")
_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d""")
_CELL = re.compile(rb"<(?:\w+:)?c(\s[^<>]*)(?<!/)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_ROW_TAG = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
# Record types of the XLS format.
_EOF, _FILEPASS, _BOUNDSHEET, _MULRK, _ROW = 0x0A, 0x2F, 0x85, 0xBD, 0x208
_CELL_RECORDS = frozenset({0x06, _MULRK, 0xFD, 0x203, 0x204, 0x205, 0x27E})
_HIDDEN_ROW_FLAG = 0x20


@dataclass
class SheetMetadata:
    """Rows count from 1 and columns from 0. `uncalculated` maps a row to its columns with a formula but no result."""

    hidden_rows: set[int] = field(default_factory=set)
    uncalculated: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def inspect_xlsx_sheet(data: bytes, name: str, last_row: int | None) -> tuple[SheetMetadata, bytes]:
    """Return the metadata of sheet `name`, and the workbook to load: `data`, or a copy without stray cells."""
    with ZipFile(io.BytesIO(data)) as archive:
        parts = {part.lower().replace("\\", "/"): part for part in archive.namelist()}
        if not (workbook_part := next((part for part in parts if part.endswith("workbook.xml")), None)):
            return SheetMetadata(), data
        directory = posixpath.dirname(workbook_part)
        workbook_xml = archive.read(parts[workbook_part])
        sheet = next(
            node for node in ElementTree.fromstring(workbook_xml).iterfind(".//{*}sheet") if node.get("name") == name
        )
        link_id = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read(parts[posixpath.join(directory, "_rels/workbook.xml.rels")]))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id).lower()
        part = parts.get(target.lstrip("/")) or parts[posixpath.normpath(posixpath.join(directory, target))]
        xml = archive.read(part)
        if is_too_sparse(*_measure_extent(xml), xml.count(b"</c>") or xml.count(b":c>")):
            xml = _remove_stray_cells(xml, name, _find_blank_strings(archive), last_row)
            data = _replace_part(archive, part, xml)
    metadata = SheetMetadata(set(_find_hidden_rows(xml)))
    recalculates_on_load = bool(re.search(rb'fullCalcOnLoad="(1|true)', workbook_xml))
    for row, column in _find_uncalculated_cells(xml, recalculates_on_load=recalculates_on_load):
        metadata.uncalculated[row].append(column)
    return metadata, data


def _parse_column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _format_address(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(65 + column % 26) + letters, column // 26 - 1
    return f"{letters}{row}"


def _parse_address(attributes: bytes) -> tuple[int, int]:
    address = _ADDRESS.search(attributes)
    return (int(address[2]), _parse_column(address[1])) if address else (0, 0)


def _measure_extent(xml: bytes) -> tuple[int, int]:
    """Return the row and column counts, including cells that only have a format."""
    columns: set[bytes] = set()
    row_count = 0
    for start in reversed(range(0, len(xml), _CHUNK_BYTES)):
        check_cancelled()
        end = start + _CHUNK_BYTES + 32
        columns.update(_COLUMN.findall(xml, start, end))
        row_count = row_count or max((int(row) for _, row in _ADDRESS.findall(xml, start, end)), default=0)
    return row_count, max(map(_parse_column, columns), default=0) + 1


def _find_blank_strings(archive: ZipFile) -> set[bytes]:
    """Return the indices of the shared strings that are only white space."""
    part = next((part for part in archive.namelist() if part.lower().endswith("sharedstrings.xml")), None)
    strings = ElementTree.fromstring(archive.read(part)) if part else ()
    return {b"%d" % index for index, string in enumerate(strings) if not "".join(string.itertext()).strip()}


def _remove_stray_cells(xml: bytes, name: str, blank_strings: set[bytes], last_row: int | None) -> bytes:
    addresses = []

    def filter_cell(cell: re.Match[bytes]) -> bytes:
        check_cancelled()
        row, column = _parse_address(cell[1])
        content = re.sub(rb"<[^<>]*>", b"", cell[2]).strip()
        if not content or (b't="s"' in cell[1] and content in blank_strings) or row > (last_row or row):
            return b""
        addresses.append((row, column))
        return cell[0]

    xml = _CELL.sub(filter_cell, xml)
    if addresses:
        _check_extent(name, max(addresses), max(addresses, key=lambda address: address[1]), len(addresses))
    return re.sub(rb"<(?:\w+:)?dimension [^<>]*/>", b"", xml)


def _check_extent(name: str, lowest: tuple[int, int], rightmost: tuple[int, int], cell_count: int) -> None:
    if is_too_sparse(lowest[0], rightmost[1] + 1, cell_count):
        cells = " and ".join(dict.fromkeys(_format_address(*address) for address in (lowest, rightmost)))
        raise InputError(
            f'The sheet "{name}" has {cell_count:,} filled cells but extends to {cells}, which is past the limit for'
            " empty space. Delete the cells that lie far from the table."
        )


def _replace_part(archive: ZipFile, replaced_part: str, content: bytes) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as copy:
        for part in dict.fromkeys(archive.namelist()):
            copy.writestr(part, content if part == replaced_part else archive.read(part))
    return buffer.getvalue()


def _find_hidden_rows(xml: bytes) -> Iterator[int]:
    row = 0
    for tag in _ROW_TAG.finditer(xml) if _HIDDEN.search(xml) else ():
        check_cancelled()
        row_attribute = re.search(rb"""\sr=["'](\d+)""", tag[1])
        row = int(row_attribute[1]) if row_attribute else row + 1
        if _HIDDEN.search(tag[1]):
            yield row


def _find_uncalculated_cells(xml: bytes, *, recalculates_on_load: bool) -> list[tuple[int, int]]:
    """Return the (row, column) of each formula without a result.

    Some libraries write 0 for every result and set `recalculates_on_load`, so those zeros count as absent.
    """
    if not any(tag in xml for tag in (b"<f>", b"<f ", b":f>")):
        return []
    absent = []
    zeros = []
    has_result = False
    for cell in _CELL.finditer(xml):
        check_cancelled()
        if _FORMULA.search(cell[2]):
            value = _VALUE.search(cell[2])
            if value and value[1] == b"0":
                zeros.append(_parse_address(cell[1]))
            elif value or b't="str"' in cell[1] or b't="inlineStr"' in cell[1]:  # The result may be empty text.
                has_result = True
            else:
                absent.append(_parse_address(cell[1]))
    return absent + (zeros if recalculates_on_load and not has_result else [])


def inspect_ods(archive: ZipFile) -> dict[str, SheetMetadata]:
    """Return the metadata by sheet name. Every extent is checked, because opening the workbook loads all sheets."""
    sheets = {}
    metadata = SheetMetadata()
    row = 1
    cell_count = 0
    lowest = rightmost = (0, 0)
    with archive.open("content.xml") as content:
        for _, node in ElementTree.iterparse(content):
            if node.tag == f"{_TABLE}table-row":
                check_cancelled()
                rows = range(row, row + int(node.get(f"{_TABLE}number-rows-repeated", 1)))
                column = filled_count = 0
                for cell in node:
                    columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                    column = columns.stop
                    if _VALUE_TYPE in cell.attrib or f"{_TABLE}formula" in cell.attrib:
                        filled_count += len(columns)
                        lowest = rows[-1], columns[-1]
                        rightmost = max(rightmost, lowest, key=lambda address: address[1])
                        check_shape(1, column)
                        if _VALUE_TYPE not in cell.attrib and not len(cell):
                            metadata.uncalculated[row].extend(columns)
                if filled_count and node.get(f"{_TABLE}visibility") in ("collapse", "filter"):
                    metadata.hidden_rows.update(rows[:MAX_LINES])
                row = rows.stop
                cell_count += filled_count * len(rows)
                node.clear()
            elif node.tag == f"{_TABLE}table":
                name = node.get(f"{_TABLE}name", "")
                _check_extent(name, lowest, rightmost, cell_count)
                check_shape(lowest[0], rightmost[1] + 1)
                sheets[name] = metadata
                metadata = SheetMetadata()
                row = 1
                cell_count = 0
                lowest = rightmost = (0, 0)
                node.clear()
    return sheets


def inspect_xls(data: bytes) -> list[SheetMetadata]:
    """Return the metadata in sheet order. Every extent is checked, because opening the workbook loads all sheets."""
    stream = _read_workbook_stream(data)
    sheets = []
    workbook_records = list(_read_records(stream, 0))
    if any(record_type == _FILEPASS for record_type, _ in workbook_records):  # Encrypted, which the library reports.
        return []
    for sheet_record in (body for record_type, body in workbook_records if record_type == _BOUNDSHEET):
        check_cancelled()
        metadata = SheetMetadata()
        addresses = []
        for record_type, body in _read_records(stream, int.from_bytes(sheet_record[:4], "little")):
            if record_type == _ROW and body[12] & _HIDDEN_ROW_FLAG:
                metadata.hidden_rows.add(int.from_bytes(body[:2], "little") + 1)
            elif record_type in _CELL_RECORDS:
                row_index, column = struct.unpack_from("<HH", body)
                cell_count = (len(body) - 6) // 6 if record_type == _MULRK else 1
                addresses += [(row_index + 1, column + offset) for offset in range(cell_count)]
        if addresses:
            name = sheet_record[8:].decode("utf-16-le" if sheet_record[7:8] == b"\1" else "latin-1", "replace")
            _check_extent(name, max(addresses), max(addresses, key=lambda address: address[1]), len(addresses))
        sheets.append(metadata)
    return sheets


def _read_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and body of each record up to the next EOF record."""
    while offset + 4 <= len(stream):
        record_type, size = struct.unpack_from("<HH", stream, offset)
        if record_type == _EOF:
            return
        yield record_type, stream[offset + 4 : offset + 4 + size]
        offset += 4 + size


def _read_workbook_stream(data: bytes) -> bytes:
    """Extract the stream from a compound file, whose sectors are linked by a file allocation table (FAT)."""
    shift, directory_start, mini_fat_start, difat_sector = struct.unpack_from("<H16xI8xI4xI", data, 30)
    sector_size = 1 << shift
    sectors = data[sector_size:]

    def parse_links(content: bytes) -> list[int]:
        return [link for (link,) in struct.iter_unpack("<I", content)]

    def get_sector(index: int) -> bytes:
        return sectors[index * sector_size : (index + 1) * sector_size]

    def read_chain(content: bytes, size: int, links: list[int], index: int) -> bytes:
        chain: dict[int, bytes] = {}
        while index < len(links) and index not in chain:
            chain[index], index = content[index * size : (index + 1) * size], links[index]
        return b"".join(chain.values())

    fat_sectors = parse_links(data[76:512])
    while (sector := get_sector(difat_sector)) and len(fat_sectors) * sector_size < len(data):
        *links, difat_sector = parse_links(sector)
        fat_sectors += links
    fat = parse_links(b"".join(map(get_sector, fat_sectors)))
    entries = list(struct.iter_unpack("<64s52xII4x", read_chain(sectors, sector_size, fat, directory_start)))
    for name, start, size in entries:
        if name.decode("utf-16-le", "replace").split("\0")[0].lower() in ("workbook", "book"):
            if size >= 4096:
                return read_chain(sectors, sector_size, fat, start)
            mini_fat = parse_links(read_chain(sectors, sector_size, fat, mini_fat_start))
            return read_chain(read_chain(sectors, sector_size, fat, entries[0][1]), 64, mini_fat, start)
    return b""
