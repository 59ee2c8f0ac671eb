"""Translating with few pairs."""

from nbutils.low_resource.data import few_pairs
from nbutils.low_resource.recipes import PLANS
from nbutils.low_resource.training import Plan, follow, greedy_bleu, new_learner, pre_train, train_on, turned

__all__ = ["PLANS", "Plan", "few_pairs", "follow", "greedy_bleu", "new_learner", "pre_train", "train_on", "turned"]
