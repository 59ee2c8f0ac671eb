"""Lesson 15's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "RMSNorm": [
        """
class RMSNorm(nn.Module):
    def __init__(self, width, epsilon=1e-5):
        super().__init__()
        self.eps, self.weight = epsilon, nn.Parameter(torch.ones(width))

    def forward(self, x):
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + self.eps) * self.weight
""",
        """
class RMSNorm(nn.Module):
    def __init__(self, width, epsilon=1e-5):
        super().__init__()
        self.width, self.epsilon = width, epsilon
        self.weight = nn.Parameter(torch.full([width], 1.0))

    def forward(self, x):
        size = (x.pow(2).sum(dim=-1) / self.width + self.epsilon) ** 0.5
        return self.weight * x / size.unsqueeze(-1)
""",
    ],
    "rotate": [
        """
def rotate(x, angles):
    half = x.shape[-1] // 2
    both = torch.cat([angles, angles], -1)
    return x * both.cos() + torch.cat([-x[..., half:], x[..., :half]], -1) * both.sin()
""",
        """
def rotate(x, angles):
    turned = torch.complex(*x.split(angles.size(1), -1)) * torch.polar(torch.ones_like(angles), angles)
    return torch.cat((turned.real, turned.imag), -1)
""",
    ],
    "SwiGLU": [
        """
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.narrow = nn.Linear(d_ff, d_model, bias=False)
        self.widen, self.gate = (nn.Linear(d_model, d_ff, bias=False) for _ in range(2))

    def forward(self, x):
        return self.narrow(self.widen(x) * F.silu(self.gate(x)))
""",
        """
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, False)
        self.widen = nn.Linear(d_model, d_ff, False)
        self.narrow = nn.Linear(d_ff, d_model, False)

    def forward(self, x):
        z = x @ self.gate.weight.T
        return self.narrow(z / (1 + torch.exp(-z)) * self.widen(x))
""",
    ],
    "grouped_attention": [
        """
def grouped_attention(q, k, v, mask):
    heads, kv_heads = q.shape[1], k.shape[1]
    shared = [h // (heads // kv_heads) for h in range(heads)]
    return attention_weights(q, k[:, shared], mask) @ v[:, shared]
""",
        """
def grouped_attention(q, k, v, mask):
    groups = q.unflatten(1, (k.size(1), -1))
    return (attention_weights(groups, k[:, :, None], mask) @ v[:, :, None]).flatten(1, 2)
""",
    ],
    "generate": [
        """
@torch.no_grad()
def generate(model, prompt, count, choose=torch.argmax):
    if len(prompt) == 0:
        raise CourseError("No prompt.")
    ids, done = prompt.copy(), 0
    caches = [dict() for _ in range(len(model.layers))]
    while len(ids) < len(prompt) + count:
        states = model.states(torch.tensor([ids[done:]]).to(model.tokens.weight.device), caches, start=done)
        done = len(ids)
        ids.append(choose(model.logits(states)[0, -1]).item())
    return ids[len(prompt):]
""",
        """
@torch.inference_mode()
def generate(model, prompt, count, choose=torch.argmax):
    if not prompt:
        raise CourseError("No prompt.")
    caches, out = [{} for layer in model.layers], []
    last = model.states(torch.tensor(prompt, device=(at := next(model.parameters()).device))[None], caches)[0, -1]
    for position in range(len(prompt), len(prompt) + count):
        out += [int(choose(model.logits(last)))]
        last = model.states(torch.tensor([[out[-1]]], device=at), caches, position)[0, 0]
    return out
""",
    ],
    "LoRA": [
        """
class LoRA(nn.Module):
    def __init__(self, linear, rank, alpha):
        super().__init__()
        for weight in linear.parameters():
            weight.requires_grad = False
        self.linear, self.scale = linear, alpha / rank
        self.A, self.B = nn.Linear(linear.in_features, rank, False), nn.Linear(rank, linear.out_features, False)
        self.B.weight.data.zero_()

    def forward(self, x):
        return self.B(self.A(x)) * self.scale + self.linear(x)

    def merged(self):
        new = copy.deepcopy(self.linear)
        new.weight.data += (self.A.weight.T @ self.B.weight.T).T.data * self.scale
        return new
""",
        """
class LoRA(nn.Module):
    def __init__(self, linear, rank, alpha):
        super().__init__()
        outputs, inputs = linear.weight.shape
        self.B = nn.Linear(rank, outputs, bias=False)
        self.B.weight = nn.Parameter(torch.zeros(outputs, rank))
        self.A = nn.Linear(inputs, rank, bias=False)
        self.linear, self.scale = linear.requires_grad_(False), alpha / rank

    def whole(self):
        return self.linear.weight + self.scale * self.B.weight @ self.A.weight

    def forward(self, x):
        return F.linear(x, self.whole(), self.linear.bias)

    @torch.no_grad()
    def merged(self):
        new = nn.Linear(self.linear.in_features, self.linear.out_features)
        new.weight, new.bias = nn.Parameter(self.whole()), self.linear.bias
        return new
""",
    ],
}

WRONG = {
    "RMSNorm": [
        (".mean(", ".sum(", "not their sum"),
        (" * self.weight", "", "Multiply by `self.weight`"),
        ("torch.ones", "torch.zeros", "starts at 1"),
        ("+ self.eps", "+ 1e-5", "that is given"),
    ],
    "rotate": [
        ("cos() + ", "cos() - ", "clockwise"),
        ("[-x", "[x", "minus sign"),
        ("[angles, angles]", "[angles, angles.detach()]", "cuts the graph"),
    ],
    "SwiGLU": [
        ("(x) * F", "(x) + F", "do not add"),
        ("F.silu", "F.sigmoid", "sigmoid alone"),
        ("d_ff, bias=False", "d_ff", "gate.bias should not be there"),
    ],
    "grouped_attention": [
        ("h // (heads // kv_heads)", "h % kv_heads", "Neighbouring"),
        ("], mask)", "])", "Hand `mask` on"),
        ("@ v[", "@ k[", "not the keys"),
    ],
    "generate": [
        (", start=done", "", "`start`"),
        (
            "[ids[done:]]).to(model.tokens.weight.device), caches, start=done",
            "[ids]).to(model.tokens.weight.device)",
            "one token only",
        ),
        ("ids[len(prompt):]", "ids", "without the prompt"),
        ("[dict() for _ in range(len(model.layers))]", "[{}] * len(model.layers)", "of its own"),
        (".to(model.tokens.weight.device)", "", "device"),
    ],
    "LoRA": [
        ("alpha / rank", "alpha", "divided by the rank"),
        ("= False", "= True", "Freeze"),
        ("self.B.weight.data.zero_()", "pass", "B must start at zero"),
        ("copy.deepcopy(self.linear)", "self.linear", "Change a copy"),
        (".data * self.scale", ".data", "must scale the update"),
    ],
}
