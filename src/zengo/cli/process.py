"""Running a command as a process: setting it up, ending it, and giving its exit status."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

import click

from zengo.base.errors import InputError, MissingExtraError
from zengo.base.process import unwinding_on_termination
from zengo.cli.commands import run_command
from zengo.cli.terminal import messages, streams

_FAILURE_STATUS = 1
_USAGE_STATUS = 2
#: What shells report for a program that Ctrl-C ended.
_INTERRUPTED_STATUS = 128 + signal.SIGINT
#: Commands make few reference cycles, and collecting them while Numba loads slows every start.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def run() -> None:
    """Run the command that `sys.argv` gives, and end the process as soon as its work is done."""
    has_succeeded = False

    def skip_teardown() -> None:
        # Taking the interpreter and LLVM apart would add a tenth to the time of a short command.
        if has_succeeded:
            sys.stderr.flush()
            os._exit(0)

    atexit.register(skip_teardown)  # Being first, it runs after every other handler.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Nothing here calls BLAS, whose idle threads would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams.prepare()
    messages.take_over_warnings_and_logs()

    status = _run_and_report(sys.argv[1:] or ["--help"])
    if status == _INTERRUPTED_STATUS:  # An ordinary exit would wait for the shards that still run.
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
    # This spares the exit a last collection, but Triton would report what it leaves as leaks.
    if "triton" not in sys.modules:
        gc.freeze()
    has_succeeded = status == 0
    sys.exit(status)


def _run_and_report(arguments: list[str]) -> int:
    """Run a command and return its exit status. A user's mistake is printed as one line."""
    try:
        with unwinding_on_termination():
            run_command(arguments)
            sys.stdout.flush()
    except KeyboardInterrupt:
        messages.say()
        return _INTERRUPTED_STATUS
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        streams.discard_unwritten_output()
        return _FAILURE_STATUS
    except click.UsageError as error:
        messages.complain(f"{error.format_message()} See --help.")
        return _USAGE_STATUS
    except OSError as error:
        streams.discard_unwritten_output()
        is_about_file = error.filename is not None
        messages.complain(f"{error.filename}: {error.strerror}" if is_about_file else error)
        return _FAILURE_STATUS
    except (InputError, MissingExtraError, MemoryError) as error:
        messages.complain(str(error) or "out of memory")
        return _FAILURE_STATUS
    messages.say()
    return 0
