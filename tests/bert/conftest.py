import pytest

from nbutils.bert import SPECIALS, WordPiece


@pytest.fixture(scope="session")
def numbers():
    """A tokenizer whose words are "5" to "999", each with itself as its id."""
    return WordPiece([*SPECIALS, *map(str, range(5, 1000))])
