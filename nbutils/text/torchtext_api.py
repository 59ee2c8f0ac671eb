"""The article's data API. It exists only up to torchtext 0.8, so the course pins 0.6 and imports it here alone."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # invalid escapes in its source
    from torchtext.data import BucketIterator, Dataset, Example, Field

__all__ = ["BucketIterator", "Dataset", "Example", "Field"]
