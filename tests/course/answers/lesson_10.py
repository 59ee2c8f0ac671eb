"""Lesson 10's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "word_pieces": [
        """
def word_pieces(word, vocabulary):
    found, start = [], 0
    while start < len(word):
        for end in range(len(word), start, -1):
            piece = ("##" if start else "") + word[start:end]
            if piece in vocabulary:
                found.append(piece)
                start = end
                break
        else:
            return ["[UNK]"]
    return found
""",
        """
def word_pieces(word, vocabulary, mark=""):
    if not word:
        return []
    fits = [n for n in range(1, len(word) + 1) if mark + word[:n] in vocabulary]
    rest = word_pieces(word[max(fits):], vocabulary, "##") if fits else ["[UNK]"]
    return rest if rest == ["[UNK]"] else [mark + word[: max(fits)], *rest]
""",
    ],
    "mask_tokens": [
        """
def mask_tokens(tokens, tokenizer, generator, share=0.15):
    def coin(p):
        return torch.bernoulli(torch.full(tokens.shape, p), generator=generator).bool()

    chosen = coin(share)
    for special in tokenizer.special_ids:
        chosen &= tokens != special
    hidden = chosen & coin(0.8)
    swapped = chosen & ~hidden & coin(0.5)
    pool = torch.tensor([n for n in range(len(tokenizer)) if n not in tokenizer.special_ids])
    read = tokens.clone()
    read[hidden] = tokenizer.mask
    read[swapped] = pool[torch.randint(len(pool), (int(swapped.sum()),), generator=generator)]
    return read, torch.where(chosen, tokens, IGNORE)
""",
        """
def mask_tokens(tokens, tokenizer, generator, share=0.15):
    weights = torch.ones(len(tokenizer))
    weights[tokenizer.special_ids] = 0
    other = torch.multinomial(weights, tokens.numel(), True, generator=generator).view_as(tokens)
    u = torch.rand(tokens.shape, generator=generator) / share + 1 - weights[tokens]
    read = torch.where(u < 0.1, other, tokens).masked_fill((u >= 0.2) & (u < 1), tokenizer.mask)
    return [read, tokens.masked_fill(u >= 1, -100)]
""",
    ],
    "BertEmbedding": [
        """
class BertEmbedding(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.segments = nn.Embedding(2, settings.width)
        self.positions = nn.Embedding(settings.max_length, settings.width)
        self.tokens = nn.Embedding(vocabulary_size, settings.width)
        self.drop, self.limit = nn.Dropout(settings.embedding_dropout), settings.max_length

    def forward(self, tokens, segments):
        if tokens.shape[1] > self.limit:
            raise CourseError("Too long.")
        places = torch.arange(tokens.shape[1], device=tokens.device)
        return self.drop(self.norm(self.tokens(tokens) + self.segments(segments) + self.positions(places)))
""",
        """
class BertEmbedding(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        for name, rows in [("tokens", vocabulary_size), ("positions", settings.max_length), ("segments", 2)]:
            self.add_module(name, nn.Embedding(rows, settings.width))
        self.norm, self.rate = nn.LayerNorm(settings.width), settings.embedding_dropout

    def forward(self, tokens, segments):
        where = self.positions.weight[None, : len(tokens.T)]
        if where.size(1) != len(tokens.T):
            raise CourseError("The input is too long.")
        x = where + self.segments.weight[segments] + self.tokens.weight[tokens]
        return F.dropout(self.norm(x), self.rate, self.training)
""",
    ],
    "pretraining_losses": [
        """
def pretraining_losses(model, batch):
    h = model(batch.tokens, batch.segments)
    asked = batch.targets >= 0
    each = F.cross_entropy(model.word_logits(h[asked]), batch.targets[asked], reduction="none")
    return each.sum() / max(1, len(each)), F.cross_entropy(model.sentence_logits(h), batch.labels)
""",
        """
def pretraining_losses(model, batch):
    tokens, segments, targets, labels = batch
    h = model(tokens, segments)
    nsp = -model.sentence_logits(h).log_softmax(-1).gather(1, labels[:, None]).mean()
    if (targets == IGNORE).all():
        return torch.tensor(0.0), nsp
    return nn.CrossEntropyLoss()(model.word_logits(h[targets > -1]), targets[targets > -1]), nsp
""",
    ],
    "Classifier": [
        """
class Classifier(nn.Module):
    def __init__(self, bert, classes):
        super().__init__()
        self.head = nn.Linear(bert.settings.width, classes)
        self.bert = deepcopy(bert)

    def features(self, tokens):
        h = self.bert(tokens, tokens * 0)
        return torch.stack([vectors[row != PAD].mean(0) for vectors, row in zip(h, tokens)])

    def forward(self, tokens):
        return self.head(self.features(tokens))
""",
        """
class Classifier(nn.Module):
    def __init__(self, bert, classes):
        super().__init__()
        self.bert, self.head = deepcopy(bert), nn.Linear(bert.settings.width, classes)

    def features(self, tokens):
        shares = F.normalize(tokens.ne(0).float(), p=1, dim=1)
        return torch.einsum("bl,bld->bd", shares, self.bert(tokens, segments=torch.zeros_like(tokens)))

    def forward(self, tokens):
        return F.linear(self.features(tokens), self.head.weight, self.head.bias)
""",
    ],
}

WRONG = {
    "word_pieces": [
        ('("##" if start else "") + ', "", "in the vocabulary too"),
        ('return ["[UNK]"]', 'return found + ["[UNK]"]', "the whole word"),
        ("range(len(word), start, -1)", "range(start + 1, len(word) + 1)", "longest piece first"),
    ],
    "mask_tokens": [
        ("coin(0.5)", "coin(0.1)", "half each"),
        ("in tokenizer.special_ids:", "in range(5):", "Never choose a special"),
        (" if n not in tokenizer.special_ids", "", "an ordinary one"),
        ("where(chosen, tokens", "where(chosen, read", "the original token"),
        ("tokens.clone()", "tokens", "changed one of its arguments"),
        ("p), generator=generator", "p)", "Hand `generator`"),
    ],
    "BertEmbedding": [
        (" + self.segments(segments)", "", "segment's vector"),
        ("self.drop(self.norm(", "self.norm(self.drop(", "dropout last"),
        ("settings.embedding_dropout", "settings.dropout", "embedding_dropout"),
        ("> self.limit", "< 0", "Raise CourseError"),
    ],
    "pretraining_losses": [
        (" / max(1, len(each))", "", "not a sum"),
        ("(h[asked])", "(h)[asked]", "before `word_logits`"),
        ("each.sum() / max(1, len(each))", "each.mean()", "not 0 / 0"),
        ("batch.labels", "batch.labels, ignore_index=0", "do not ignore it"),
    ],
    "Classifier": [
        ("[row != PAD]", "", "Leave the padding out"),
        ("deepcopy(bert)", "bert", "deepcopy"),
        ("vectors[row != PAD].mean(0)", "vectors[0]", "not [CLS] alone"),
        ("tokens * 0)", "tokens * 0).detach()", "cuts the graph"),
    ],
}
