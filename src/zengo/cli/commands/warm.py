"""`zengo warm`."""

import zengo
from zengo.cli.parsing.command import command
from zengo.cli.terminal.messages import say
from zengo.cli.terminal.progress import progress_display


@command(examples=["NUMBA_CACHE_DIR=/var/cache/zengo zengo warm"])
def warm_command() -> None:
    """Compile every kernel now, for an image or a service.

    The kernels go to NUMBA_CACHE_DIR if that is set. Later runs then only need to read the cache.
    """
    with progress_display("starting") as progress:
        zengo.warm(lambda group: progress(f"compiling for {group}", None))
    say("every kernel is in the cache")
