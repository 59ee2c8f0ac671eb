"""Lesson 02's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "attention_weights": [
        """
def attention_weights(query, key, mask=None):
    scores = torch.einsum("...qd,...kd->...qk", query, key) * query.shape[-1] ** -0.5
    if mask is not None:
        if mask.dtype == torch.bool:
            scores = torch.where(mask, scores, torch.finfo(scores.dtype).min)
        else:
            scores += mask
    return torch.softmax(scores, -1)
""",
        """
def attention_weights(query, key, mask=None):
    scores = (query / math.sqrt(key.size(-1))).matmul(key.mT)
    if mask is not None and torch.is_floating_point(mask):
        scores = mask + scores
    elif mask is not None:
        scores.masked_fill_(mask == 0, torch.finfo(query.dtype).min)
    powers = (scores - scores.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)
""",
    ],
    "causal_mask": [
        """
def causal_mask(length, device=None):
    places = torch.arange(length, device=device)
    return places[None, :] <= places[:, None]
""",
        """
def causal_mask(length, device=None):
    return torch.tensor([[j <= i for j in range(length)] for i in range(length)]).to(device)
""",
    ],
    "padding_mask": [
        """
def padding_mask(tokens, pad=0):
    return tokens.ne(pad).unsqueeze(1).unsqueeze(2)
""",
        """
def padding_mask(tokens, pad=0):
    return ~(tokens == pad).reshape(len(tokens), 1, 1, -1)
""",
    ],
    "target_mask": [
        """
def target_mask(tokens, pad=0):
    return torch.logical_and(causal_mask(tokens.shape[-1], tokens.device), padding_mask(tokens, pad=pad))
""",
        """
def target_mask(tokens, pad=0):
    return (tokens != pad)[:, None, None].repeat(1, 1, tokens.size(1), 1).tril()
""",
    ],
    "split_heads": [
        """
def split_heads(x, heads):
    batch, length, width = x.shape
    return x.view(batch, length, heads, width // heads).permute(0, 2, 1, 3)
""",
        """
def split_heads(x, heads):
    return torch.stack(x.chunk(heads, dim=-1), dim=1)
""",
    ],
    "join_heads": [
        """
def join_heads(x):
    batch, heads, length, d_k = x.shape
    return x.transpose(1, 2).contiguous().view(batch, length, heads * d_k)
""",
        """
def join_heads(x):
    return torch.cat(x.unbind(1), dim=-1)
""",
    ],
    "MultiHeadAttention": [
        """
class MultiHeadAttention(nn.Module):
    def __init__(self, width, heads, dropout=0.0):
        super(MultiHeadAttention, self).__init__()
        if width % heads != 0:
            raise CourseError("The heads must divide the width.")
        self.output, self.value, self.key, self.query = (nn.Linear(width, width) for _ in range(4))
        self.heads, self.drop = heads, nn.Dropout(p=dropout)

    def forward(self, query, key, value, mask=None):
        q, k, v = (split_heads(x, self.heads) for x in (self.query(query), self.key(key), self.value(value)))
        a = attention_weights(q, k, mask=mask)
        return self.output(join_heads(self.drop(a) @ v)), a
""",
        """
class MultiHeadAttention(nn.Module):
    def __init__(self, width, heads, dropout=0.0):
        super().__init__()
        self.heads, self.p = heads, dropout
        if (width // heads) * heads < width:
            raise CourseError("No.")
        for name in ("query", "key", "value", "output"):
            self.add_module(name, nn.Linear(width, width))

    def forward(self, query, key, value, mask=None):
        q = self.query(query).unflatten(2, (self.heads, -1))
        k = self.key(key).unflatten(2, (self.heads, -1))
        v = self.value(value).unflatten(2, (self.heads, -1))
        a = attention_weights(q.transpose(1, 2), k.transpose(1, 2), mask)
        mixed = torch.einsum("bhqk,bkhd->bqhd", F.dropout(a, self.p, self.training), v)
        return self.output(mixed.flatten(2)), a
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "attention_weights": [
        (" * query.shape[-1] ** -0.5", "", "by √d_k"),
        ("softmax(scores, -1)", "softmax(scores, -2)", "over the keys"),
        ("where(mask,", "where(~mask,", "True means visible"),
        ("torch.finfo(scores.dtype).min", "-torch.inf", "no visible key"),
        ("torch.finfo(scores.dtype).min", "-1e4", "lowest number"),
        ("query, key) *", "query, key.detach()) *", "cuts the graph"),
    ],
    "causal_mask": [
        ("<=", "<", "diagonal"),
        ("<=", ">", "inverted"),
        ("places[None, :] <= places[:, None]", "(places <= places[:, None]).float()", "torch.bool"),
        (", device=device", "", "device"),
    ],
    "padding_mask": [
        ("ne(", "eq(", "True at the padding"),
        ("e(2)", "e(3)", "hides queries"),
        ("ne(pad", "ne(0", "`pad`"),
    ],
    "target_mask": [
        ("_and", "_or", "both tests"),
        (", pad=pad", "", "Hand `pad` on"),
        (", tokens.device", "", "device"),
    ],
    "split_heads": [
        ("length, heads, width // heads).permute(0, 2, 1, 3)", "heads, length, width // heads)", "stored order"),
        ("width // heads", "-1", "length of 0"),
        (".permute(0, 2, 1, 3)", "", "before the tokens"),
        ("heads, width // heads).permute(0, 2, 1, 3)", "width // heads, heads).permute(0, 3, 1, 2)", "neighbours"),
    ],
    "join_heads": [
        (".transpose(1, 2)", "", "Swap the heads"),
        (".contiguous()", "", "use `reshape`"),
        ("transpose(1, 2)", "permute(0, 2, 3, 1)", "stay together"),
    ],
    "MultiHeadAttention": [
        (", mask=mask", "", "Hand `mask` on"),
        ("self.output(join_heads(self.drop(a) @ v))", "join_heads(self.drop(a) @ v)", "self.output"),
        ("self.drop(a) @ v", "self.drop(a @ v)", "dropout to the weights only"),
        ("nn.Linear(width, width)", "nn.Linear(width, width, bias=False)", "key.bias is missing"),
        ("self.drop(a)", "F.dropout(a, self.drop.p)", "on in eval mode"),
        ("!= 0", "< 0", "Raise CourseError"),
    ],
}
