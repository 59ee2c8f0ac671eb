"""EGCM: Chinese spelling correction, guided by a zero-shot detector."""

from nbutils.egcm.corrector import Corrector
from nbutils.egcm.scoring import sentence_scores

__all__ = ["Corrector", "sentence_scores"]
