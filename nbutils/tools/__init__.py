"""The runner and its reports, and the maintainers' commands. It has no public Python names."""

import sys

# nbformat imports jsonschema, which spends two seconds on this optional grammar of IRIs. No notebook's schema has one.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

__all__: list[str] = []
