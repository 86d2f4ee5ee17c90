"""Tables saved by a spreadsheet: xlsx and xls."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from models.errors import InputError
from models.tables.rows import IsHeader, Row, filled_rows, header_index

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
WORKBOOK_MARKS = (_ZIP, _OLE)
_MAX_UNPACKED_BYTES = 512 << 20
_ERROR_TYPE = re.compile(rb"""( t=["'])e(?=["'][^<>]*>)""")


def workbook_rows(data: bytes, chosen: str | None, is_header: IsHeader) -> tuple[str, list[Row]]:
    sheets = _sheets(data)
    if chosen is not None:
        if chosen not in sheets:
            raise InputError(f"[master] sheet is {chosen!r}, but the sheets are {list(sheets)}")
        sheets = {chosen: sheets[chosen]}
    lists = [name for name, rows in sheets.items() if header_index(rows, is_header) is not None]
    if len(lists) > 1:
        raise InputError(
            f"the sheets {lists} each hold a list; keep one, or for securities set [master] sheet"
        )
    name = lists[0] if lists else max(sheets, key=lambda name: len(sheets[name]), default="")
    return f"workbook, sheet {name!r}", sheets.get(name, [])


def _sheets(data: bytes) -> dict[str, list[Row]]:
    try:
        if data.startswith(_ZIP):
            package = zipfile.ZipFile(io.BytesIO(data))
            if sum(part.file_size for part in package.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook unpacks to over {_MAX_UNPACKED_BYTES >> 20} MiB")
            data = _with_errors_as_text(package) or data
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        return {
            each.name: filled_rows(enumerate(each.to_python(skip_empty_area=False), 1)) for each in sheets
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"not a workbook that can be read ({error}); save it again, or as CSV") from None


def _with_errors_as_text(package: zipfile.ZipFile) -> bytes | None:
    """None if no cell has an error. The library reads #N/A as blank, and a blank quantity sells all."""
    sheets = {
        name for name in package.namelist() if name.startswith("xl/worksheets/") and name.endswith(".xml")
    }
    if not any(_ERROR_TYPE.search(package.read(name)) for name in sheets):
        return None
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in package.namelist():
            part = package.read(name)
            copy.writestr(name, _ERROR_TYPE.sub(rb"\1str", part) if name in sheets else part)
    return saved.getvalue()
