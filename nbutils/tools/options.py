"""Options that several commands share."""

import os
from typing import Annotated

from typer import Option


def _use_encoding(name: str | None) -> str | None:
    if name is not None:
        from nbutils.readers.text_files import ENCODING_VARIABLE, check_encoding

        os.environ[ENCODING_VARIABLE] = check_encoding(name)
    return name


Encoding = Annotated[
    str | None, Option(help="Of your file or input, such as gb18030.", show_default="found out", callback=_use_encoding)
]
Data = Annotated[str, Option(help="auto, real, starter, a catalogue name or a path.")]
Beam = Annotated[int, Option(help="Drafts kept for each sentence; 1 is greedy.")]
TO_HELP = "The language to translate into: en or zh."
