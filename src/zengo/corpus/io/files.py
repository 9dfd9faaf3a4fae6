"""The files that a user names: what a folder holds, and which encoding each file has."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from zengo.base.errors import InputError
from zengo.base.writing import FilePath

STANDARD_STREAM = "-"
#: One encoding for all files, or a mapping from files and folders to theirs.
Encoding = str | Mapping[str, str]
#: In such a mapping, the key for every file that is not listed.
OTHER_FILES = "*"
_STANDARD_INPUT = 0  # Its file descriptor.


def paths_in(paths: FilePath | Iterable[FilePath], name: str = "path") -> list[FilePath]:
    """Return one path, or several, as a list. `name` is what a refusal calls the argument."""
    is_several = isinstance(paths, Iterable) and not isinstance(paths, str | io.IOBase)
    listed: list[Any] = list(paths) if is_several else [paths]  # type: ignore[arg-type]
    for path in listed:
        if not isinstance(path, str | os.PathLike):
            raise InputError(
                f"{name} must be a path or a list of paths; for data in memory, use the model's "
                "methods"
            )
        # `Path` would take this for the current folder. It is usually a variable that is not set.
        if path == "":
            raise InputError("a file's name is empty")
    return [STANDARD_STREAM if os.fspath(path) == STANDARD_STREAM else path for path in listed]


def name_of(path: FilePath) -> str:
    """Return what messages call this file."""
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def status_of(path: FilePath) -> os.stat_result:
    """Return the status of a file, or of whatever standard input comes from."""
    return os.fstat(_STANDARD_INPUT) if path == STANDARD_STREAM else os.stat(path)


def files_of(path: FilePath) -> list[FilePath]:
    """Return a file alone, or the files in a folder and below it in the order of their names.

    Links are followed, and what two of them lead to is listed once. Hidden entries are left out.
    """
    if not os.path.isdir(path):
        return [path]
    real_path = os.path.realpath(path)
    return list(_walk(Path(path), real_path, seen={real_path}))


def _walk(folder: Path, real_folder: str, seen: set[str]) -> Iterator[Path]:
    """Yield the files below a folder, and add the real path of each entry to `seen`."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: os.path.normcase(entry.name))
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = folder / entry.name
        if entry.is_symlink():
            real_path = os.path.realpath(path)
            is_folder, is_file = path.is_dir(), path.is_file()
        else:  # The listing knows all this already, which matters among many small files.
            real_path = os.path.join(real_folder, entry.name)
            is_folder, is_file = entry.is_dir(), entry.is_file()
        if not (is_folder or is_file):
            cause = "a link that leads nowhere" if entry.is_symlink() else "not a regular file"
            raise InputError(f"{path}: this is {cause}; mend it, or move it out of the folder")
        if real_path in seen:
            continue
        seen.add(real_path)
        if is_folder:
            yield from _walk(path, real_path, seen)
        else:
            yield path


def named_encoding(path: FilePath, encoding: Encoding) -> str | None:
    """Return the encoding that was named for this very file or for a folder that holds it."""
    if isinstance(encoding, str):
        return None
    by_path = {Path(file).resolve(): name for file, name in encoding.items()}
    absolute = Path(path).resolve()
    for candidate in (absolute, *absolute.parents):
        if candidate in by_path:
            return by_path[candidate]
    return None


def encoding_of(path: FilePath, encoding: Encoding) -> str:
    """Return the name of the encoding to read this file in."""
    if isinstance(encoding, str):
        name = encoding
    else:
        name = named_encoding(path, encoding) or encoding.get(OTHER_FILES, "utf-8")
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"{name!r} is not a text encoding") from None
    return name


def portable_encoding(encoding: Encoding) -> Encoding:
    """Return the encodings by absolute paths, for a process with another working folder."""
    if isinstance(encoding, str):
        return encoding
    return {
        file if file == OTHER_FILES else os.path.abspath(file): name
        for file, name in encoding.items()
    }


def wrong_encoding(path: FilePath, line: int | str, encoding: str, clue: str = "") -> InputError:
    """Return the error for a file that is not in the encoding it was read in."""
    return InputError(
        f"{name_of(path)}, line {line}: this is not {encoding} text{clue}; give its encoding, such "
        "as cp1252, shift_jis or utf-16, with --encoding NAME, or for this file alone with "
        f"--encoding {os.fspath(path)}=NAME"
    )
