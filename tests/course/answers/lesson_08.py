"""Lesson 08's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "both_ways": [
        """
def both_ways(examples):
    result = list(examples)
    for example in examples:
        result.append(example[::-1])
    return result
""",
        """
def both_ways(examples):
    sources, targets = zip(*examples)
    return list(zip(sources + targets, targets + sources))
""",
    ],
    "back_translate": [
        """
def back_translate(backward, sentences):
    real = [ids for ids in map(backward.source.encode, sentences) if len(ids) <= backward.model.settings.max_length]
    guesses = backward.run(greedy_cached, real)
    return [([SOS] + guess + [EOS], ids) for guess, ids in zip(guesses, real)]
""",
        """
def back_translate(backward, sentences):
    from nbutils.text import pad

    model, examples = backward.model.eval(), []
    room = model.settings.max_length - 2
    real = [backward.source.encode(s) for s in sentences if len(backward.source.split(s)) <= room]
    for start in range(0, len(real), 8):
        part = real[start : start + 8]
        for i, guess in enumerate(greedy_cached(model, pad(part, backward.device))):
            examples.append([[SOS, *guess, EOS], part[i]])
    return examples
""",
    ],
    "denoising": [
        """
def denoising(tokenizer, sentences, seed=0):
    rng, examples = random.Random(seed), []
    for ids in map(tokenizer.encode, sentences):
        order = sorted(range(1, len(ids) - 1), key=lambda i: i + 4 * rng.random())
        middle = [ids[i] if rng.random() >= 0.3 else UNK for i in order]
        examples.append(([SOS] + middle + [EOS], ids))
    return examples
""",
        """
def denoising(tokenizer, sentences, seed=0):
    generator, examples = torch.Generator().manual_seed(seed), []
    for sentence in sentences:
        ids = torch.tensor(tokenizer.encode(sentence))
        mask, noise = torch.rand(2, len(ids) - 2, generator=generator)
        middle = ids[1:-1].masked_fill(mask < 0.3, UNK)[(torch.arange(len(noise)) + 4 * noise).argsort()]
        examples.append(([SOS, *middle.tolist(), EOS], ids.tolist()))
    return examples
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "both_ways": [
        ("list(examples)", "[]", "as they are too"),
        ("example[::-1]", "(example[0][::-1], example[1][::-1])", "keep their order"),
        ("return result", "examples[:] = result\n    return examples", "changed one of its arguments"),
    ],
    "back_translate": [
        ("([SOS] + guess + [EOS], ids)", "(ids, [SOS] + guess + [EOS])", "self-training"),
        ("[SOS] + guess + [EOS]", "guess", "Put SOS before"),
        ("<=", "<", "exactly `max_length`"),
    ],
    "denoising": [
        ("4 * rng.random()", "rng.randint(0, 4)", "a real number"),
        ("i + 4 * rng", "rng", "more than 3 places"),
        (">= 0.3", "< 0.3", "probability 0.3"),
        ("        order =", "        rng = random.Random(seed)\n        order =", "generator once"),
        ("random.Random(seed)", "random", "same seed"),
    ],
}
