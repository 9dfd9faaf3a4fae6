"""What an output may replace: never an input, and only a file of the kind that is written."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from zengo.base.errors import InputError
from zengo.base.writing import FileKind, FilePath, check_writable
from zengo.corpus.io.files import files_of, name_of, status_of

_STANDARD_OUTPUT = 1  # Its file descriptor.


def check_output(output: FilePath, kind: FileKind, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before the work starts, an output that cannot be written or would destroy a file.

    Parameters
    ----------
    output
        The file that is to be written.
    kind
        What will be written there. An empty file may be replaced by any kind.
    inputs
        The files and folders that the work reads, with "-" for standard input.
    """
    check_writable(output, kind.name)
    if not os.path.exists(output):
        return
    require_not_input(output, inputs)
    printed_to = _standard_output()
    if printed_to is not None and os.path.samestat(printed_to, os.stat(output)):
        raise InputError(f"{output}: this is standard output, which cannot be replaced")
    if os.path.getsize(output) and not kind.recognises(output):
        raise InputError(
            f"{output}: this is no {kind.description}, so it will not be replaced by one; "
            "remove it, or choose another name"
        )


def require_not_input(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is one of these files or folders, or is in one of these folders."""
    if os.path.exists(output) and _input_at(os.stat(output), inputs) is not None:
        raise InputError(f"{output}: writing it would overwrite an input; choose another")


def check_standard_output(inputs: Iterable[FilePath]) -> None:
    """Refuse to print to a file that is also being read, which would grow without end."""
    printed_to = _standard_output()
    path = None if printed_to is None else _input_at(printed_to, inputs)
    if path is not None:
        raise InputError(f"{name_of(path)}: this input is also the output; write somewhere else")


def _standard_output() -> os.stat_result | None:
    """Return the status of the regular file that standard output goes to, if it goes to one."""
    with suppress(OSError):
        status = os.fstat(_STANDARD_OUTPUT)
        if stat.S_ISREG(status.st_mode):
            return status
    return None


def _input_at(output: os.stat_result, inputs: Iterable[FilePath]) -> FilePath | None:
    """Return the input that is this very file, by whatever name or link."""
    for file_or_folder in inputs:
        for path in {file_or_folder, *files_of(file_or_folder)}:
            with suppress(OSError):  # A missing input is reported when it is read.
                if os.path.samestat(status_of(path), output):
                    return path
    return None
