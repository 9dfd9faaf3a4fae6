"""Optional dependencies."""

from importlib.util import find_spec


class MissingExtraError(ImportError):
    """The command line prints this as one line."""


def require_extra(module: str, extra: str, user: str) -> None:
    if find_spec(module) is None:
        command = f'pip install ".[{extra}]"'
        raise MissingExtraError(f"{user} needs {module}; in zengo's folder run {command}")
