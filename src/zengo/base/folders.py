"""A model that is a folder of files."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from zengo.base.modelfile import FilePath

_LISTING = ".zengo-files"


def check_folder(path: FilePath) -> Path:
    """Only an empty folder, or one that holds nothing but what zengo wrote, is ever replaced."""
    folder = Path(path).resolve()
    if folder.exists():
        listing = folder / _LISTING
        ours = {*json.loads(listing.read_bytes()), _LISTING} if listing.is_file() else set()
        if not folder.is_dir() or not {entry.name for entry in folder.iterdir()} <= ours:
            raise OSError(
                f"{path}: this already holds files that zengo did not write; choose another"
            )
    if not os.access(folder.parent, os.W_OK):
        raise OSError(f"{path}: cannot write the folder: its parent is missing or not writable")
    return folder


def write_folder(path: FilePath, files: Iterable[tuple[str, list[bytes]]]) -> None:
    """The old folder stays whole until the new one is, and whoever has it mapped keeps it."""
    folder = check_folder(path)
    draft, old = (folder.with_name(f".zengo-{os.urandom(8).hex()}.{x}") for x in ("part", "old"))
    draft.mkdir()
    try:
        names = []
        for name, blocks in files:
            names.append(name)
            with (draft / name).open("wb") as file:
                file.writelines(blocks)
        (draft / _LISTING).write_text(json.dumps(names))
        if folder.exists():
            shutil.copymode(folder, draft)
            folder.rename(old)
        draft.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
