"""SHIM."""
# SHIM
# mypy: ignore-errors


class Gold:
    @staticmethod
    def of(paths, encoding):
        return paths, encoding
