"""Safe reading of damaged or malicious zip files. No member is extracted under a name that the zip supplies."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from labeling.errors import FormatError

MAX_FILES = 200_000
MAX_COMPRESSION_RATIO = 200
# Small, uniform files can legitimately exceed the ratio.
RATIO_EXEMPT_BYTES = 256 * 2**20
_UTF8_FLAG = 0x800
_CORRUPTION_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OverflowError)
ZIP_READ_ERRORS = (*_CORRUPTION_ERRORS, OSError, ValueError)  # the last two for a damaged offset
# The upload page applies these two patterns too, so they keep to the syntax that JavaScript shares.
SYSTEM_FILE_PATTERN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|@eaDir/|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
PATH_TRAVERSAL_PATTERN = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")


def is_system_file(path: str) -> bool:
    """Return whether `path` is a hidden file or operating system metadata."""
    return bool(SYSTEM_FILE_PATTERN.search(path))


@contextmanager
def open_archive(
    path: Path, display_name: str, max_files: int | None = MAX_FILES, name_encoding: str = ""
) -> Iterator[zipfile.ZipFile]:
    """Yield the zip at `path` after checking its limits. Error messages call it `display_name`.

    `name_encoding` applies if the member names are not UTF-8.
    """
    try:
        archive = zipfile.ZipFile(path)
    except UnicodeDecodeError as error:
        raise FormatError(f"{display_name}: it declares its names as UTF-8, and they are not. Zip it again.") from error
    except _CORRUPTION_ERRORS as error:
        raise FormatError(f"{display_name}: the zip is damaged or cut short.") from error
    with archive:
        if max_files and len(archive.infolist()) > max_files:
            raise FormatError(f"{display_name}: it holds more than {max_files:,} files.")
        if (
            sum(info.file_size for info in archive.infolist())
            > MAX_COMPRESSION_RATIO * path.stat().st_size + RATIO_EXEMPT_BYTES
        ):
            raise FormatError(f"{display_name}: it unpacks to over {MAX_COMPRESSION_RATIO} times its size.")
        _decode_names(archive.infolist(), name_encoding)
        yield archive


def get_member_name(info: zipfile.ZipInfo) -> str:
    """Return the member's path with forward slashes."""
    return info.filename.replace("\\", "/").removeprefix("./")


def has_unknown_encoding(info: zipfile.ZipInfo) -> bool:
    """Whether `open_archive` could decode the name only as code page 437, which is right for few languages."""
    return _get_undeclared_name(info) is not None


@contextmanager
def open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    """Yield the member as a binary file. Raise FormatError if its path, compression or content is invalid."""
    name = get_member_name(info)
    if PATH_TRAVERSAL_PATTERN.search(name):
        raise FormatError(f"{name}: the path leaves the zip's folder.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a limit on memory.
        raise FormatError(f'{name}: zip it with the usual "deflate" method.')
    try:
        with archive.open(info) as member:
            yield member
    except _CORRUPTION_ERRORS as error:
        raise FormatError(f"{name}: the zip is damaged or needs a password.") from error


def _decode_names(members: list[zipfile.ZipInfo], name_encoding: str) -> None:
    """Decode the names that declare no encoding, all with the same one. macOS writes UTF-8 without saying so."""
    raw_names = {info: raw for info in members if (raw := _get_undeclared_name(info))}
    for encoding in filter(None, ("utf-8", name_encoding)):
        try:
            names = {info: raw.decode(encoding) for info, raw in raw_names.items()}
        except UnicodeError:
            continue
        for info, name in names.items():
            info.filename = name
            info.flag_bits |= _UTF8_FLAG
        return


def _get_undeclared_name(info: zipfile.ZipInfo) -> bytes | None:
    # zipfile takes the name from Info-ZIP's Unicode path field if `extra` has one, and leaves the flag unset.
    is_declared = info.flag_bits & _UTF8_FLAG or info.filename.encode() in info.extra
    return None if is_declared or info.filename.isascii() else info.orig_filename.encode("cp437")
