"""Lesson 03's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "sinusoids": [
        """
def sinusoids(length, width):
    table = torch.zeros(length, width)
    rates = torch.exp(torch.arange(0, width, 2) * (-math.log(10000) / width))
    angles = torch.outer(torch.arange(length).float(), rates)
    table[:, 0::2] = torch.sin(angles)
    table[:, 1::2] = torch.cos(angles)[:, : width // 2]
    return table
""",
        """
def sinusoids(length, width):
    def entry(p, column):
        return (math.cos if column % 2 else math.sin)(p / 10000 ** (column // 2 * 2 / width))
    return torch.tensor([[entry(p, column) for column in range(width)] for p in range(length)])
""",
    ],
    "Embedding": [
        """
class Embedding(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        d, self.limit = settings.width, settings.max_length
        self.scale, self.drop = d**0.5, nn.Dropout(settings.embedding_dropout)
        if settings.positions == "sinusoidal":
            self.register_buffer("positions", sinusoids(self.limit, d), persistent=False)
        else:
            self.positions = nn.Parameter(torch.zeros(self.limit, d))
            nn.init.xavier_uniform_(self.positions)
        self.tokens = nn.Embedding(vocabulary_size, d)
        self.tokens.weight.data /= d**0.5

    def forward(self, tokens, start=0):
        if start + tokens.shape[1] > self.limit:
            raise CourseError(f"At most {self.limit} tokens.")
        return self.drop(self.scale * self.tokens(tokens) + self.positions[start:][: tokens.shape[1]])
""",
        """
class Embedding(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        self.settings, self.scale = settings, math.sqrt(settings.width)
        self.tokens = nn.Embedding.from_pretrained(torch.randn(vocabulary_size, settings.width) / self.scale, False)
        table = sinusoids(settings.max_length, settings.width)
        learned = settings.positions == "learned"
        self.positions = nn.Parameter(nn.init.xavier_uniform_(table)) if learned else nn.Buffer(table, persistent=False)

    def forward(self, tokens, start=0):
        places = torch.arange(tokens.size(-1), device=tokens.device) + start
        if places[-1] >= self.settings.max_length:
            raise CourseError("Too long.")
        x = self.tokens.weight[tokens] * self.scale
        x += self.positions[places].unsqueeze(0)
        return F.dropout(x, self.settings.embedding_dropout, self.training)
""",
    ],
    "Residual": [
        """
class Residual(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.kind, self.drop, self.norm = settings.norm, nn.Dropout(settings.dropout), nn.LayerNorm(settings.width)

    def forward(self, x, sublayer):
        if self.kind == "post":
            return self.norm(self.drop(sublayer(x)) + x)
        return x + self.drop(sublayer(self.norm(x)))
""",
        """
class Residual(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.settings, self.norm = settings, nn.LayerNorm([settings.width])

    def forward(self, x, sublayer):
        before, after = (self.norm, nn.Identity())[:: 1 if self.settings.norm == "pre" else -1]
        return after(x + F.dropout(sublayer(before(x)), p=self.settings.dropout, training=self.training))
""",
    ],
    "FeedForward": [
        """
class FeedForward(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.narrow = nn.Linear(settings.feed_forward, settings.width)
        self.widen = nn.Linear(settings.width, settings.feed_forward)
        self.activation = nn.GELU() if settings.activation == "gelu" else nn.ReLU()
        self.drop = nn.Dropout(settings.inner_dropout)

    def forward(self, x):
        return self.narrow(self.drop(self.activation(self.widen(x))))
""",
        """
class FeedForward(nn.Module):
    def __init__(self, settings):
        super().__init__()
        sizes = settings.width, settings.feed_forward
        self.widen, self.narrow = nn.Linear(*sizes), nn.Linear(*sizes[::-1])
        self.activation, self.p = getattr(F, settings.activation), settings.inner_dropout

    def forward(self, x):
        units = self.activation(x @ self.widen.weight.T + self.widen.bias)
        if self.training:
            units = F.dropout(units, self.p)
        return units @ self.narrow.weight.T + self.narrow.bias
""",
    ],
    "EncoderLayer": [
        """
class EncoderLayer(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.residuals = nn.ModuleList([Residual(settings), Residual(settings)])
        self.feed_forward = FeedForward(settings)
        self.self_attention = MultiHeadAttention(settings.width, settings.heads, dropout=settings.inner_dropout)

    def forward(self, x, mask):
        first, second = self.residuals
        return second(first(x, lambda y: self.self_attention(y, y, y, mask=mask)[0]), self.feed_forward)
""",
        """
class EncoderLayer(nn.Module):
    def __init__(self, s):
        super().__init__()
        self.self_attention, self.feed_forward = MultiHeadAttention(s.width, s.heads, s.inner_dropout), FeedForward(s)
        self.residuals = nn.ModuleList()
        while len(self.residuals) < 2:
            self.residuals.append(Residual(s))

    def forward(self, x, mask):
        def attend(x):
            output, weights = self.self_attention(query=x, key=x, value=x, mask=mask)
            return output
        for residual, sublayer in zip(self.residuals, [attend, self.feed_forward]):
            x = residual(x, sublayer)
        return x
""",
    ],
    "Encoder": [
        """
class Encoder(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        self.norm = nn.Identity() if settings.norm == "post" else nn.LayerNorm(settings.width)
        self.layers = nn.ModuleList([EncoderLayer(settings) for i in range(settings.encoder_layers)])
        self.embedding = Embedding(vocabulary_size, settings)

    def forward(self, tokens, mask):
        stream = self.embedding(tokens)
        for i in range(len(self.layers)):
            stream = self.layers[i](stream, mask)
        return self.norm(stream)
""",
        """
class Encoder(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        self.embedding, self.layers, self.norm = Embedding(vocabulary_size, settings), nn.ModuleList(), nn.Identity()
        self.layers.extend(map(EncoderLayer, [settings] * settings.encoder_layers))
        if settings.norm == "pre":
            self.norm = nn.LayerNorm(settings.width)

    def forward(self, tokens, mask):
        states = [self.embedding(tokens, start=0)]
        for layer in self.layers:
            states.append(layer(x=states[-1], mask=mask))
        return self.norm(states[-1])
""",
    ],
    "DecoderLayer": [
        """
class DecoderLayer(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.residuals = nn.ModuleList([Residual(settings) for i in range(3)])
        self.cross_attention = MultiHeadAttention(settings.width, settings.heads, settings.inner_dropout)
        self.self_attention = MultiHeadAttention(settings.width, settings.heads, dropout=settings.inner_dropout)
        self.feed_forward = FeedForward(settings)

    def forward(self, x, mask, memory, memory_mask):
        x = self.residuals[0](x, lambda y: self.self_attention(y, y, y, mask)[0])
        x = self.residuals[1](x, lambda y: self.cross_attention(y, memory, memory, mask=memory_mask)[0])
        return self.residuals[2](x, self.feed_forward)
""",
        """
class DecoderLayer(EncoderLayer):
    def __init__(self, settings):
        super().__init__(settings)
        self.cross_attention = MultiHeadAttention(settings.width, settings.heads, settings.inner_dropout)
        self.residuals.append(Residual(settings))

    def forward(self, x, mask, memory, memory_mask):
        own = lambda y: self.self_attention(y, y, y, mask)[0]
        other = lambda y: self.cross_attention(key=memory, value=memory, query=y, mask=memory_mask)[0]
        for residual, sublayer in zip(self.residuals, (own, other, self.feed_forward)):
            x = residual(x, sublayer)
        return x
""",
    ],
    "Decoder": [
        """
class Decoder(nn.Module):
    def __init__(self, vocabulary_size, settings):
        super().__init__()
        self.norm = nn.Identity() if settings.norm == "post" else nn.LayerNorm(settings.width)
        self.layers = nn.ModuleList([DecoderLayer(settings) for i in range(settings.decoder_layers)])
        self.embedding = Embedding(vocabulary_size, settings)

    def forward(self, tokens, mask, memory, memory_mask):
        stream = self.embedding(tokens)
        for i in range(len(self.layers)):
            stream = self.layers[i](stream, mask, memory, memory_mask)
        return self.norm(stream)
""",
        """
class Decoder(Encoder):
    def __init__(self, vocabulary_size, settings):
        super().__init__(vocabulary_size, settings.but(encoder_layers=0))
        self.layers.extend(map(DecoderLayer, [settings] * settings.decoder_layers))

    def forward(self, tokens, mask, memory, memory_mask):
        y = self.embedding(tokens)
        for layer in self.layers:
            y = layer(y, memory=memory, mask=mask, memory_mask=memory_mask)
        return self.norm(y)
""",
    ],
    "Seq2Seq": [
        """
class Seq2Seq(nn.Module):
    def __init__(self, source_size, target_size, settings):
        super().__init__()
        self.encoder, self.decoder = Encoder(source_size, settings), Decoder(target_size, settings)
        self.output, self.settings = nn.Linear(settings.width, target_size), settings
        table = self.decoder.embedding.tokens
        if settings.tie_output:
            self.output.weight = table.weight

    def encode(self, source):
        return self.encoder(source, mask=padding_mask(source))

    def decode(self, target, memory, source):
        return self.output(self.decoder(target, target_mask(target), memory, padding_mask(source, 0)))

    def forward(self, source, target):
        return self.decode(target, self.encode(source), source)
""",
        """
class Seq2Seq(nn.Module):
    def __init__(self, source_size, target_size, settings):
        super().__init__()
        self.settings, self.decoder = settings, Decoder(target_size, settings)
        self.output, self.encoder = nn.Linear(settings.width, target_size), Encoder(source_size, settings)
        if self.settings.tie_output:
            self.output.register_parameter("weight", next(self.decoder.embedding.tokens.parameters()))

    def encode(self, source):
        return self.encoder(source, (source != 0)[:, None, None])

    def decode(self, target, memory, source):
        visible = (target != 0)[:, None, None].repeat(1, 1, target.size(1), 1).tril()
        z = self.decoder(target, visible, memory, (source != 0)[:, None, None])
        return z @ self.output.weight.T + self.output.bias

    def forward(self, source, target):
        return self.decode(source=source, target=target, memory=self.encode(source))
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "sinusoids": [
        ("-math.log", "math.log", "exponent is negative"),
        ("arange(0, width, 2) *", "arange(0, width, 2) * 2 *", "already 2i"),
        ("arange(length)", "arange(1, length + 1)", "from 0"),
    ],
    "Embedding": [
        ("self.scale * ", "", "by `self.scale`"),
        ("self.scale * ", "self.tokens.embedding_dim**0.5 * ", "Read `self.scale`"),
        ("self.tokens.weight.data /= d**0.5", "", "standard deviation"),
        ("nn.init.xavier_uniform_", "nn.init.normal_", "xavier_uniform_"),
        ("[start:]", "", "position `start`"),
        ("if start + ", "if ", "Raise CourseError"),
        (", persistent=False", "", "persistent=False"),
        (
            'register_buffer("positions", sinusoids(self.limit, d), persistent=False)',
            "positions = sinusoids(self.limit, d)",
            "GPU",
        ),
    ],
    "Residual": [
        ("return x + ", "return self.norm(x) + ", "as it came in"),
        ('self.kind == "post"', 'self.norm == "post"', "always pre-norm"),
        ("x + self.drop(sublayer(self.norm(x)))", "self.drop(x + sublayer(self.norm(x)))", "before the sum"),
        ("if self.kind", "sublayer(x)\n        if self.kind", "exactly once"),
    ],
    "FeedForward": [
        ("self.activation(self.widen(x))", "self.widen(x).relu()", "activation"),
        ("settings.inner_dropout", "settings.dropout", "inner_dropout"),
        ("self.drop(self.activation(", "self.activation(self.drop(", "after the activation"),
        ("self.activation =", "nn.init.xavier_uniform_(self.widen.weight)\n        self.activation =", "first weights"),
    ],
    "EncoderLayer": [
        ("(y, y, y,", "(x, x, x,", "with pre-norm they differ"),
        ("[Residual(settings), Residual(settings)]", "[Residual(settings)] * 2", "share their weights"),
        ("nn.ModuleList(", "(", "plain list"),
        (", dropout=settings.inner_dropout", "", "inner_dropout"),
        ("self_attention(y", "self_attention.forward(y", "hooks"),
    ],
    "Encoder": [
        (
            "[EncoderLayer(settings) for i in range(settings.encoder_layers)]",
            "[EncoderLayer(settings)] * settings.encoder_layers",
            "share",
        ),
        ("self.norm(stream)", "stream", "after the last layer"),
        ("(stream, mask)", "(stream, None)", "Hand `mask` on"),
    ],
    "DecoderLayer": [
        ("mask=memory_mask", "mask=mask", "takes `memory_mask`"),
        ("(y, memory, memory,", "(y, memory, y,", "values come from"),
        ("(y, y, y, mask)", "(y, y, y)", "sees the future"),
    ],
    "Decoder": [
        ("decoder_layers", "encoder_layers", "`settings.decoder_layers`"),
        ("(stream, mask, memory, memory_mask)", "(stream, mask, memory, None)", "Hand `memory_mask` on"),
        ("nn.Identity()", "None", "nn.Identity"),
    ],
    "Seq2Seq": [
        ("target_mask(target)", "padding_mask(target)", "see the future"),
        ("padding_mask(source, 0)", "padding_mask(target)", "from `source`"),
        ("self.output.weight = table.weight", "self.output.weight.data = table.weight.data", "same parameter"),
        ("self.output.weight = table.weight", "table.weight = self.output.weight", "other way round"),
        ("super().__init__()", "super().__init__()\n        self.output = nn.Identity()", "its first name"),
    ],
}
