"""From a file's bytes to text or to a workbook's cells."""

from typing import BinaryIO

from lab.data.readers.rows import Table

MOST_BYTES = 500_000_000
ZIP = b"PK\x03\x04"
OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF document",
    b"\x93NUMPY": "a NumPy .npy file",
    b"MATLAB 5.0 MAT": "a MATLAB .mat file",
}


def read_file(
    file: BinaryIO, encoding: str = "utf-8", sheet: str | None = None, mark: str | None = None
) -> str | Table:
    """A workbook is known by its content, since standard input has no name."""
    content = _content(file)
    if content.startswith(ZIP):
        from lab.data.readers.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(content, sheet, mark or ".")
    text = _decoded(content, encoding)
    if sheet is not None:
        raise ValueError("--sheet is for .xlsx workbooks, and this file is text")
    return text


def read_text(file: BinaryIO, encoding: str = "utf-8") -> str:
    return _decoded(_content(file), encoding)


def _content(file: BinaryIO) -> bytes:
    content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(f"the file is larger than the limit of {MOST_BYTES // 10**6} MB")
    for signature, kind in OTHER_KINDS.items():
        if content.startswith(signature):
            raise ValueError(f"this is {kind}; save the table as CSV or plain .xlsx")
    return content


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; save it as 'CSV UTF-8', or name its encoding, "
            "as in --encoding cp1251 or --encoding utf-16"
        ) from None
