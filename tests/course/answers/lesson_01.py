"""Lesson 01's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "build_vocabulary": [
        """
def build_vocabulary(sentences, min_count=2):
    seen = Counter(token for sentence in sentences for token in sentence)
    ordered = sorted(seen, key=lambda token: -seen[token])
    return Vocabulary(token for token in ordered if seen[token] >= min_count)
""",
        """
def build_vocabulary(sentences, min_count=2):
    tokens, counts = [], {}
    for sentence in sentences:
        tokens += sentence
    for token in tokens:
        counts[token] = counts.get(token, 0) + 1
    common = [token for token in counts if not counts[token] < min_count]
    return Vocabulary([*SPECIALS, *sorted(common, key=counts.get, reverse=True)])
""",
    ],
    "merge": [
        """
def merge(pieces, joined):
    result, i = [], 0
    while i < len(pieces):
        if i + 1 < len(pieces) and pieces[i] + pieces[i + 1] == joined:
            result.append(joined)
            i += 2
        else:
            result.append(pieces[i])
            i += 1
    return result
""",
        """
def merge(pieces, joined):
    if len(pieces) < 2:
        return list(pieces)
    if "".join(pieces[:2]) == joined:
        return [joined] + merge(pieces[2:], joined)
    return pieces[:1] + merge(pieces[1:], joined)
""",
    ],
    "count_pairs": [
        """
def count_pairs(spelling, unit_counts):
    counts = {}
    for unit in spelling:
        parts = spelling[unit]
        for i in range(len(parts) - 1):
            pair = parts[i] + parts[i + 1]
            counts[pair] = counts.get(pair, 0) + unit_counts[unit]
    return Counter(counts)
""",
        """
def count_pairs(spelling, unit_counts):
    return Counter("".join(pair) for unit in unit_counts.elements() for pair in pairwise(spelling[unit]))
""",
    ],
    "learn_merges": [
        """
def learn_merges(unit_counts, merge_count):
    spelt, made = {unit: [*unit] for unit in unit_counts}, []
    while len(made) < merge_count:
        counts = count_pairs(spelt, unit_counts)
        if len(counts) == 0:
            return made
        made.append(max(counts, key=counts.get))
        spelt = {unit: merge(spelt[unit], made[-1]) for unit in spelt}
    return made
""",
        """
def learn_merges(unit_counts, merge_count):
    def go_on(spelling, left):
        best = count_pairs(spelling, unit_counts).most_common()
        if not left or not best:
            return []
        return [best[0][0]] + go_on({u: merge(p, best[0][0]) for u, p in spelling.items()}, left - 1)

    return go_on(dict(zip(unit_counts, map(list, unit_counts))), merge_count)
""",
    ],
    "apply_merges": [
        """
def apply_merges(unit, ranks):
    parts = [*unit]
    while found := [(ranks[a + b], a + b) for a, b in zip(parts, parts[1:]) if a + b in ranks]:
        parts = merge(parts, min(found)[1])
    return parts
""",
        """
def apply_merges(unit, ranks):
    parts = list(unit)
    while len(parts) > 1:
        best = min(map("".join, pairwise(parts)), key=lambda pair: ranks.get(pair, len(ranks)))
        if best not in ranks.keys():
            break
        parts = merge(parts, best)
    return parts
""",
    ],
    "pad": [
        """
def pad(sentences, device=None):
    batch = torch.full((len(sentences), max(map(len, sentences))), PAD, device=device)
    for row, ids in enumerate(sentences):
        batch[row, : len(ids)] = torch.tensor(ids)
    return batch
""",
        """
def pad(sentences, device=None):
    from itertools import zip_longest

    return torch.LongTensor(list(zip(*zip_longest(*sentences, fillvalue=PAD)))).to(device)
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "build_vocabulary": [
        (">= min_count", "> min_count", "exactly `min_count`"),
        ("-seen[token]", "(-seen[token], token)", "alphabet"),
        ("return Vocabulary(", "return list(", "Return a `Vocabulary`"),
        ("    seen =", "    total = sum(map(len, sentences))\n    seen =", "Read it once"),
    ],
    "merge": [
        ("i += 2", "return result + pieces[i + 2 :]", "only the first time"),
        ("while i < len(pieces)", "while i < len(pieces) - 1", "last piece is lost"),
        ("pieces[i] + pieces[i + 1] == joined", "pieces[i : i + 2] == [joined[0], joined[1]]", "more than one"),
        ("return result", "pieces[:] = result\n    return pieces", "changed one of its arguments"),
    ],
    "count_pairs": [
        ("+ unit_counts[unit]", "+ 1", "as often as its unit"),
        ("parts[i] + parts[i + 1]", "parts[i], parts[i + 1]", "not a tuple"),
        ("Counter(counts)", "counts", "Return a `Counter`"),
        ("in spelling:", "in sorted(spelling):", "breaks ties"),
    ],
    "learn_merges": [
        ("merge(spelt[unit],", "merge([*unit],", "present spelling"),
        ("key=counts.get", "key=lambda pair: (counts[pair], pair)", "met first"),
        ("merge(spelt[unit], made[-1])", "spelt[unit]", "keep the result"),
        ("    spelt, made", "    return learn_merges_fast(unit_counts, 1)\n    spelt, made", "forbids"),
    ],
    "apply_merges": [
        ("min(found)", "found[0]", "furthest left"),
        ("while found", "if found", "Go on until"),
        ("a + b in ranks", "ranks.get(a + b)", "rank of 0"),
        (
            "    while",
            "    for token in sorted(ranks, key=ranks.get):\n        merge(parts, token)\n    while",
            "too slow",
        ),
    ],
    "pad": [
        (": len(ids)]", "-len(ids) :]", "on the right"),
        ("PAD, device", "0.0, device", "whole numbers"),
        (", device=device", "", "`device`"),
        ("        batch[row", "        ids += [PAD] * (batch.size(1) - len(ids))\n        batch[row", "changed one"),
    ],
}
