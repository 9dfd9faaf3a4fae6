"""Writing a folder of files whole or not at all, as a compiled dictionary is written."""

import json
import os
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from zengo.base.writing import FilePath, draft_for, write_durably

#: The file in a folder that has the checksum of each other file, as it was written.
_LISTING = ".zengo-files"
_BLOCK_BYTES = 1 << 20


def check_folder(path: FilePath) -> None:
    """Refuse a folder that cannot be written, or that holds anything but what zengo wrote there."""
    folder = Path(os.path.realpath(path))
    if folder.exists() and not folder.is_dir():
        raise OSError(f"{path}: this is a file, and a folder is to be written; choose another")
    if folder.exists():
        _require_untouched(folder, path)
    if not os.access(folder.parent, os.W_OK):
        raise OSError(f"{path}: cannot write the folder: its parent is missing or not writable")


def write_folder(path: FilePath, files: Iterable[tuple[str, list[bytes]]]) -> None:
    """Write pairs of a name and blocks of bytes as the files of a folder.

    The old folder stays whole until the new one is, and whoever has it mapped keeps it.
    """
    check_folder(path)
    folder = Path(os.path.realpath(path))
    with draft_for(path, "folder") as workspace:
        new = workspace / "new"
        workspace.mkdir()
        new.mkdir()
        checksums = {}
        for name, blocks in files:
            write_durably(new / name, blocks)
            checksums[name] = _checksum(blocks)
        write_durably(new / _LISTING, [json.dumps(checksums).encode()])
        _swap(new, folder, old=workspace / "old")


def _swap(new: Path, folder: Path, old: Path) -> None:
    try:
        if folder.exists():
            shutil.copymode(folder, new)
            folder.rename(old)
        new.rename(folder)
    finally:
        was_interrupted = old.exists() and not folder.exists()
        if was_interrupted:
            old.rename(folder)


def _require_untouched(folder: Path, shown: FilePath) -> None:
    listing = folder / _LISTING
    try:
        written = json.loads(listing.read_bytes())
    except (FileNotFoundError, ValueError):
        written = {}
    entries = sorted(entry for entry in folder.iterdir() if entry != listing)
    if not all(entry.name in written and entry.is_file() for entry in entries):
        raise OSError(f"{shown}: this already holds files that zengo did not write; choose another")

    for entry in entries:
        if isinstance(written, list):  # Until 0.4.0 the listing had only names, and came last.
            is_edited = entry.stat().st_mtime > listing.stat().st_mtime
        else:
            is_edited = _file_checksum(entry) != written[entry.name]
        if is_edited:
            raise OSError(
                f"{shown}: its {entry.name} has been edited since zengo wrote it; move that file "
                "away, or choose another folder"
            )


def _file_checksum(path: Path) -> int:
    with path.open("rb") as file:
        return _checksum(iter(lambda: file.read(_BLOCK_BYTES), b""))


def _checksum(blocks: Iterable[bytes]) -> int:
    checksum = 0
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    return checksum
