"""The long runs behind lesson 08: every plan on Tatoeba, with three seeds. Only dev is scored."""

from nbutils.corpora import load_corpus
from nbutils.course.experiments import run_experiment
from nbutils.lab import Lab
from nbutils.low_resource import PLANS


def main() -> None:
    lab, command = Lab(load_corpus("real")), "python benchmarks/low_resource.py"
    run_experiment(
        "few_pairs", command, lab.corpus.name, PLANS, range(3), lambda name, seed: lab.run(PLANS[name], seed)
    )


if __name__ == "__main__":
    main()
