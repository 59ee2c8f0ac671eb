"""Lesson 05's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "likeliest_next": [
        """
def likeliest_next(model, source, memory, count, written):
    logits = model.decode(torch.tensor(written).to(source.device).unsqueeze(0), memory, source)
    scores = torch.log_softmax(logits, -1)[0][-1]
    return {int(i): scores[i].item() for i in scores.argsort(descending=True)[:count]}
""",
        """
def likeliest_next(model, source, memory, count, written):
    p = model.decode(source.new_tensor([written]), memory, source)[:, -1].softmax(1).flatten().tolist()
    return {i: math.log(p[i]) for i in sorted(range(len(p)), key=lambda i: -p[i])[:count]}
""",
    ],
    "greedy_one": [
        """
def greedy_one(model, source):
    memory, ids = model.encode(source), []
    while len(ids) < length_limits(model, source).item():
        (token,) = likeliest_next(model, source, memory, 1, [SOS] + ids)
        if token == EOS:
            return ids
        ids.append(token)
    return ids
""",
        """
def greedy_one(model, source):
    memory, target = model.encode(source), source.new_full((1, 1), SOS)
    while target[0, -1] != EOS and target.size(1) <= length_limits(model, source)[0]:
        target = torch.cat([target, model.decode(target, memory, source).argmax(-1)[:, -1:]], 1)
    return [token for token in target[0].tolist() if token not in (SOS, EOS)]
""",
    ],
    "extensions": [
        """
def extensions(hypotheses, predict):
    found = [(total + p, tokens + [t]) for total, tokens in hypotheses for t, p in predict(tokens).items()]
    found.sort(key=lambda pair: -pair[0])
    return found
""",
        """
def extensions(hypotheses, predict):
    found = []
    for hypothesis in hypotheses:
        offers = predict(hypothesis[1])
        for token in offers:
            longer = hypothesis[1].copy()
            longer.append(token)
            found.append((offers[token] + hypothesis[0], longer))
    return sorted(found)[::-1]
""",
    ],
    "beam_one": [
        """
def beam_one(model, source, beam=5, alpha=1.0):
    memory, limit = model.encode(source), length_limits(model, source).item()
    going, best, best_score, T = [(0.0, [SOS])], None, -math.inf, 0
    while going:
        T += 1
        kept = extensions(going, lambda ids: likeliest_next(model, source, memory, beam, ids))[:beam]
        going = [(p, ids) for p, ids in kept if ids[-1] != EOS and T < limit]
        for p, ids in kept:
            if (p, ids) not in going and p / T**alpha > best_score:
                best, best_score = ids, p / T**alpha
        if going and going[0][0] / T**alpha <= best_score:
            break
    return [token for token in best[1:] if token != EOS]
""",
        """
def beam_one(model, source, beam=5, alpha=1.0):
    memory, limit = model.encode(source), int(length_limits(model, source))
    rows, totals, done = source.new_full((1, 1), SOS), source.new_zeros(1).float(), {}
    for T in range(1, limit + 1):
        logits = model.decode(rows, memory.expand(len(rows), -1, -1), source.expand(len(rows), -1))[:, -1]
        totals, places = (totals[:, None] + logits.log_softmax(-1)).flatten().sort(descending=True)
        totals, places = totals[:beam], places[:beam]
        rows = torch.cat([rows[places // logits.size(1)], places[:, None] % logits.size(1)], 1)
        over = (rows[:, -1] == EOS) | (T == limit)
        done.update(zip((totals[over] / T**alpha).tolist(), until_eos(rows[over, 1:])))
        rows, totals = rows[~over], totals[~over]
        if over.all() or done and totals[0] / T**alpha <= max(done):
            return done[max(done)]
""",
    ],
    "bleu_by_hand": [
        """
def bleu_by_hand(outputs, references):
    hits, totals = [0] * 4, [0] * 4
    for output, reference in zip(outputs, references):
        for i in range(4):
            allowed = ngrams(reference, i + 1)
            hits[i] += sum(min(count, allowed[gram]) for gram, count in ngrams(output, i + 1).items())
            totals[i] += max(0, len(output) - i)
    if 0 in hits:
        return 0
    c, r = sum(map(len, outputs)), sum(map(len, references))
    penalty = math.exp(1 - r / c) if c < r else 1
    return 100 * penalty * math.exp(sum(math.log(a / b) for a, b in zip(hits, totals)) / 4)
""",
        """
def bleu_by_hand(outputs, references):
    def counted(sentences, n):
        return Counter((i, *run) for i, words in enumerate(sentences) for run in zip(*(words[k:] for k in range(n))))

    score = 100.0
    for n in range(1, 5):
        ours = counted(outputs, n)
        score *= (1 - (ours - counted(references, n)).total() / ours.total()) ** 0.25 if ours else 0
    return score and score * math.exp(min(0, 1 - counted(references, 1).total() / counted(outputs, 1).total()))
""",
    ],
    "greedy_batch": [
        """
def greedy_batch(model, source):
    memory, limits = model.encode(source), length_limits(model, source)
    rows = torch.full((len(source), 1), SOS, device=source.device)
    over = torch.zeros(len(source), dtype=torch.bool, device=source.device)
    while not over.all():
        new = model.decode(rows, memory, source)[:, -1].argmax(1)
        over |= (new == EOS) | (rows.size(1) >= limits)
        rows = torch.hstack([rows, new.unsqueeze(1)])
    return [row[:limit] for row, limit in zip(until_eos(rows[:, 1:]), limits.tolist())]
""",
        """
def greedy_batch(model, source):
    memory, limits = model.encode(source), length_limits(model, source).tolist()
    results, going = [[] for _ in limits], list(range(len(limits)))
    while going:
        logits = model.decode(source.new_tensor([[SOS] + results[i] for i in going]), memory[going], source[going])
        chosen = [(i, token) for i, token in zip(going, logits[:, -1].argmax(-1).tolist()) if token != EOS]
        for i, token in chosen:
            results[i].append(token)
        going = [i for i, _ in chosen if len(results[i]) < limits[i]]
    return results
""",
    ],
    "KeyValueCache": [
        """
class KeyValueCache:
    def __init__(self, block, x, mask):
        self.attention, self.mask = block, mask
        self.keys, self.values = self.project(x)

    def project(self, x):
        return tuple(split_heads(f(x), self.attention.heads) for f in (self.attention.key, self.attention.value))

    def attend(self, x):
        a = attention_weights(split_heads(self.attention.query(x), self.attention.heads), self.keys, mask=self.mask)
        return self.attention.output(join_heads(a.matmul(self.values)))

    def add_and_attend(self, x, mask):
        self.keys, self.values = (torch.cat(pair, -2) for pair in zip((self.keys, self.values), self.project(x)))
        self.mask = torch.cat((self.mask, mask), -1)
        return self.attend(x)

    def keep(self, rows):
        self.keys, self.values, self.mask = self.keys[rows], self.values[rows], self.mask[rows]
""",
        """
class KeyValueCache:
    def __init__(self, block, x, mask):
        self.block, self.mask = block, mask
        self.both = torch.stack(self.project(x))

    keys = property(lambda self: self.both[0])
    values = property(lambda self: self.both[1])

    def heads(self, x):
        return torch.stack(x.chunk(self.block.heads, -1), 1)

    def project(self, x):
        return [self.heads(self.block.key(x)), self.heads(self.block.value(x))]

    def attend(self, x):
        weights = attention_weights(self.heads(self.block.query(x)), self.keys, self.mask)
        return self.block.output(torch.einsum("bhqk,bhkd->bqhd", weights, self.values).flatten(2))

    def add_and_attend(self, x, mask):
        self.both = torch.cat([self.both, torch.stack(self.project(x))], 3)
        self.mask = torch.cat([self.mask, mask], 3)
        return self.attend(x)

    def keep(self, rows):
        self.both, self.mask = self.both[:, rows], self.mask[rows]
""",
    ],
    "beam_search": [
        """
def beam_search(model, source, beam=5, alpha=1.0):
    decoder, limits = CachedDecoder(model, source), length_limits(model, source).tolist()
    rows, best = [(s, 0.0, [SOS]) for s in range(len(source))], [(-math.inf, [])] * len(source)
    while rows:
        log_p = decoder.step(source.new_tensor([ids[-1] for _, _, ids in rows])).log_softmax(-1)
        values, tokens = (part.tolist() for part in log_p.topk(min(beam, log_p.size(1))))
        T, offers = decoder.position, {}
        for row, (s, total, ids) in enumerate(rows):
            offers.setdefault(s, []).extend((total + p, ids + [t], row) for p, t in zip(values[row], tokens[row]))
        rows, parents = [], []
        for s, found in offers.items():
            going = []
            for total, ids, row in sorted(found, reverse=True)[:beam]:
                if ids[-1] == EOS or T == limits[s]:
                    best[s] = max(best[s], (total / T**alpha, [t for t in ids[1:] if t != EOS]))
                else:
                    going.append((total, ids, row))
            if going and going[0][0] / T**alpha > best[s][0]:
                rows += [(s, total, ids) for total, ids, _ in going]
                parents += [row for _, _, row in going]
        decoder.keep(source.new_tensor(parents))
    return [ids for _, ids in best]
""",
        # No cache, and no row ever leaves.
        """
def beam_search(model, source, beam=5, alpha=1.0):
    B, limits = len(source), length_limits(model, source)
    memory, wide = model.encode(source).repeat_interleave(beam, 0), source.repeat_interleave(beam, 0)
    ids = source.new_full((B, beam, 1), SOS)
    totals = torch.full((B, beam), -math.inf, device=source.device)
    totals[:, 0] = 0
    best, results = totals[:, 0] - math.inf, [None] * B
    while totals.isfinite().any():
        T = ids.size(2)
        log_p = model.decode(ids.view(B * beam, T), memory, wide)[:, -1].log_softmax(-1).view(B, beam, -1)
        totals, places = (totals[..., None] + log_p).flatten(1).topk(beam)
        parents, new = places[..., None] // log_p.size(2), places[..., None] % log_p.size(2)
        ids = torch.cat([ids.gather(1, parents.expand(-1, -1, T)), new], 2)
        over = (new[..., 0] == EOS) | (limits[:, None] == T)
        scores, which = (totals / T**alpha).where(over, -math.inf).max(1)
        for s in (scores > best).nonzero().flatten().tolist():
            best[s], results[s] = scores[s], until_eos(ids[s, :, 1:])[which[s]]
        totals[over] = -math.inf
        totals[totals.amax(1) / T**alpha <= best] = -math.inf
    return results
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "likeliest_next": [
        ("[0][-1]", "[0][0]", "last position"),
        ("log_softmax", "softmax", "natural logarithms"),
        ("int(i)", "i", "Python ints"),
        ("[:count]", "[:count].flip(0)", "likeliest token first"),
        (".to(source.device)", "", "source.device"),
    ],
    "greedy_one": [
        ("            return ids", "            return ids + [token]", "Leave `EOS` out"),
        ("length_limits(model, source).item()", "model.settings.max_length", "`length_limits`"),
        ("source, memory, 1", "source, model.encode(source), 1", "encoder once"),
    ],
    "extensions": [
        ("total + p", "p", "parent's log-probability"),
        ("total + p", "total * p", "added, not multiplied"),
        ("-pair[0]", "pair[0]", "best comes first"),
        ("tokens + [t]", "tokens.append(t) or tokens", "changed one of its arguments"),
    ],
    "beam_one": [
        ("T**alpha", "(T + 1) ** alpha", "1 after the first step"),
        ("going[0][0] / T**alpha <= best_score", "best", "first to finish"),
        ("going[0][0] / T**alpha", "going[0][0]", "length penalty"),
    ],
    "bleu_by_hand": [
        ("min(count, allowed[gram])", "count * (gram in allowed)", "Clip"),
        (" if c < r else 1", "", "never above 1"),
        ("max(0, len(output) - i)", "len(output) - i", "shorter than n"),
        ("100 * ", "", "multiply by 100"),
    ],
    "greedy_batch": [
        ("row[:limit]", "row[: limit - 1]", "one token early"),
        ("(new == EOS) | ", "", "stop when every sentence has ended"),
        ("[:, -1].argmax", "[:, 0].argmax", "last position"),
    ],
    "KeyValueCache": [
        (", mask=self.mask", "", "Hand `self.mask` on"),
        ("self.mask[rows]", "self.mask", "rows of the mask too"),
        ("torch.cat((self.mask, mask), -1)", "mask", "must grow"),
    ],
    "beam_search": [
        (".log_softmax(-1)", "", "gives logits"),
        ("limits[s]", "max(limits)", "limit of its own"),
        ("going[0][0] / T**alpha > best[s][0]", "True", "stopping rule after every step"),
    ],
}
