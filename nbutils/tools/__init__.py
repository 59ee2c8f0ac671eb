"""The runner and its reports, and the maintainers' commands. It has no public Python names."""

__all__: list[str] = []
