"""Ingests batches of files, directories and zips. An invalid file is reported by name and does not stop the batch."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal, NoReturn
from zipfile import ZipFile

from django.db import InterfaceError, OperationalError

from backend.accounts.models import Actor
from backend.core.exception_handlers import to_service_error
from backend.core.exceptions import TooLarge
from backend.photos.models import Photo
from backend.photos.services.ingestion import add_photo, describe_photo
from backend.photos.services.lots import AmbiguousLotError, SourceDirectory
from backend.photos.services.storage import get_original_path
from backend.photos.validators import clean_text, decode_path, has_undecoded_bytes
from backend.projects.models import Project
from labeling.archives import get_member_name, has_unknown_encoding, is_system_file, open_archive, open_member
from labeling.errors import LabelingError
from labeling.photo import describe_unread_parts

# Label and metadata files often accompany photos, and are skipped without an error.
SIDECAR_SUFFIXES = frozenset(
    {".cache", ".csv", ".data", ".json", ".labels", ".log", ".md", ".names", ".pdf", ".txt", ".xlsx", ".xml", ".xmp"}
    | {".yaml", ".yml"}
)
_ENCODING_OPTION = "--name-encoding, or name_encoding over REST"
_UNDECODED_DIRECTORY = (
    "the directory's name is not UTF-8, so its lot would be misnamed. "
    f"Name the lot, or give the right encoding ({_ENCODING_OPTION}), such as gbk, shift_jis, cp866 or cp850."
)
_UNDECODED_NAME = (
    f"added, but its name is not UTF-8 and may be garbled. The encoding can be given ({_ENCODING_OPTION})."
)

UndecodedPart = Literal["directory", "name"] | None

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PhotoSource:
    path: str  # starts with the name of the given directory or zip
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    location: str = ""  # its absolute path, as if zips were unpacked; blank for an upload
    undecoded_part: UndecodedPart = None  # the first part of `path` whose encoding is unknown

    @property
    def directory(self) -> SourceDirectory:
        return SourceDirectory.from_file(self.path, self.location)


@dataclass(frozen=True)
class IngestionResult:
    path: str
    outcome: Literal["added", "duplicate", "repaired", "in_bin", "refused"]
    photo: Photo | None = None
    detail: str = ""


def list_photo_sources(
    path: Path, display_path: str, archives: ExitStack, location: str = "", name_encoding: str = ""
) -> list[PhotoSource]:
    """Return the photo sources in the file, directory or zip at `path`. `archives` keeps the zips open.

    `location` is the absolute path that identifies `path`; an upload has none. `name_encoding` applies to names that
    are not UTF-8.
    """
    display_path, location = decode_path(display_path, name_encoding), decode_path(location, name_encoding)
    try:
        if path.is_dir():
            entries = (entry.name for entry in path.iterdir() if _should_visit(entry))
            return [
                source
                for name in sorted(entries)
                for source in list_photo_sources(
                    path / name, f"{display_path}/{name}", archives, location and f"{location}/{name}", name_encoding
                )
            ]
        if is_zip(display_path):
            archive = archives.enter_context(open_archive(path, display_path, name_encoding=name_encoding))
            return _list_zip_sources(archive, display_path, location)
    except Exception as error:  # `ingest_photos` reports it when it opens this source
        return [PhotoSource(display_path, partial(_raise_error, error))]
    return [PhotoSource(display_path, lambda: path.open("rb"), location, _find_undecoded_part(display_path))]


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def is_photo_candidate(path: str) -> bool:
    return not is_system_file(path) and PurePosixPath(path).suffix.lower() not in SIDECAR_SUFFIXES


def ingest_photos(
    *,
    user: Actor,
    project: Project,
    sources: Iterable[PhotoSource],
    lot: str = "",
    new_lots: bool = False,
    prelabel: bool = True,
) -> Iterator[IngestionResult]:
    """Add each of `sources` and yield its result. With `new_lots`, each directory gets a new lot even if it has one."""
    created_lots: dict[SourceDirectory, str] = {}
    for source in sources:
        path = clean_text(source.path)
        try:
            if source.undecoded_part == "directory" and not lot:
                raise LabelingError(f"{path}: {_UNDECODED_DIRECTORY}")
            with source.open() as content:
                result = add_photo(
                    user=user,
                    project=project,
                    content=content,
                    path=path,
                    lot=lot or created_lots.get(source.directory, ""),
                    directory=source.directory,
                    new_lot=new_lots,
                    prelabel=prelabel,
                )
        except Exception as error:
            if _affects_every_file(error):
                raise
            yield IngestionResult(path, "refused", detail=_describe_error(path, error))
        else:
            detail = clean_text(_describe_outcome(source, result.outcome, result.photo))
            if new_lots and result.outcome == "added" and result.photo.lot:
                created_lots[source.directory] = result.photo.lot.name
            yield IngestionResult(path, result.outcome, result.photo, detail)


def _affects_every_file(error: Exception) -> bool:
    """Return whether `error` comes from the disk, the database or permissions, rather than from one file."""
    if isinstance(error, LabelingError | TooLarge | AmbiguousLotError):
        return False
    return isinstance(error, OperationalError | InterfaceError) or to_service_error(error) is not None


def _should_visit(entry: Path) -> bool:
    """Return whether to scan `entry`. Directory symlinks may form a cycle, and reading a pipe would block."""
    if entry.is_dir():
        return not entry.is_symlink() and not is_system_file(f"{entry.name}/")
    return is_photo_candidate(entry.name) and (entry.is_file() or not entry.exists())


def _list_zip_sources(archive: ZipFile, display_path: str, location: str) -> list[PhotoSource]:
    members = [info for info in archive.infolist() if not info.is_dir() and is_photo_candidate(get_member_name(info))]
    members.sort(key=get_member_name)
    names = _strip_root_directory([get_member_name(info) for info in members], PurePosixPath(display_path).stem)
    sources = []
    for name, info in zip(names, members, strict=True):
        path = f"{display_path[:-4]}/{name}"
        undecoded_part = _find_undecoded_part(path, name if has_unknown_encoding(info) else "")
        open_content = partial(open_member, archive, info)
        sources.append(PhotoSource(path, open_content, location and f"{location[:-4]}/{name}", undecoded_part))
    return sources


def _find_undecoded_part(path: str, undecoded_member: str = "") -> UndecodedPart:
    """Return which part of `path` has an unknown encoding, if any. `undecoded_member` is such a zip member's name."""
    if has_undecoded_bytes(path.rpartition("/")[0]) or not undecoded_member.rpartition("/")[0].isascii():
        return "directory"
    return "name" if has_undecoded_bytes(path) or not undecoded_member.isascii() else None


def _strip_root_directory(names: list[str], zip_stem: str) -> list[str]:
    """Return `names` without a shared root directory called `zip_stem`, so that both zip layouts give equal paths."""
    prefix = clean_text(f"{zip_stem}/").lower()
    has_root = all(clean_text(name).lower().startswith(prefix) for name in names)
    return [name.partition("/")[2] for name in names] if has_root else names


def _raise_error(error: Exception) -> NoReturn:
    raise error


def _describe_error(path: str, error: Exception) -> str:
    if isinstance(error, LabelingError | TooLarge):
        return str(error)
    if isinstance(error, AmbiguousLotError):
        return f"{path}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{path}: {error.strerror}."
    logger.error("Could not add %s", path, exc_info=error)
    return f"{path}: it could not be added because of an unexpected {type(error).__name__}. The log has the cause."


def _describe_outcome(source: PhotoSource, outcome: str, photo: Photo) -> str:
    if outcome == "added":
        warnings = [_UNDECODED_NAME if source.undecoded_part else "", describe_unread_parts(get_original_path(photo))]
        return " ".join(f"{source.path}: {warning}" for warning in warnings if warning)
    if outcome == "in_bin":
        return f"{source.path}: the same photo is in the bin as {photo.name}. An owner can restore it."
    if outcome == "repaired":
        return f"{source.path}: replaced the missing or damaged original of {describe_photo(photo)}."
    return f"{source.path}: already in the project as {describe_photo(photo)}."
