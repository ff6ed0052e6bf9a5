"""The zip that a dataset is written into, and safe names for the files in it."""

import hashlib
import io
import re
import time
import unicodedata
import zipfile
from collections.abc import Callable
from typing import IO

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_NAME_BYTES = 150


class Archive:
    def __init__(self, file: IO[bytes], check_cancelled: Callable[[], None]) -> None:
        self._zip, self._check_cancelled = zipfile.ZipFile(file, "w"), check_cancelled
        self.checksums: dict[str, str] = {}

    def write(self, name: str, data: bytes) -> None:
        self.copy(name, io.BytesIO(data))

    def copy(self, name: str, source: IO[bytes]) -> None:
        # Nothing is compressed: images do not shrink, and deflating the labels takes longer than making them.
        info = zipfile.ZipInfo(name, time.localtime()[:6])
        info.external_attr, info.file_size = 0o100644 << 16, source.seek(0, io.SEEK_END)
        source.seek(0)
        digest = hashlib.sha256()
        with self._zip.open(info, "w") as member:
            while chunk := source.read(2**20):
                self._check_cancelled()
                digest.update(chunk)
                member.write(chunk)
        self.checksums[name] = digest.hexdigest()

    def close(self) -> None:
        self._zip.close()


class NameAllocator:
    """Allocates file names that are valid on every system and unique regardless of case."""

    def __init__(self) -> None:
        self._used_names: set[str] = set()

    def allocate_name(self, preferred_name: str, tiebreak: int) -> str:
        """Return a sanitized, unused form of `preferred_name`. `tiebreak` is appended on a collision."""
        name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', "_", unicodedata.normalize("NFC", preferred_name))
        name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ") or "_"
        if _RESERVED_ON_WINDOWS.fullmatch(name):
            name = f"_{name}"
        while name.casefold() in self._used_names:
            name = f"{name}-{tiebreak}"
        self._used_names.add(name.casefold())
        return name
