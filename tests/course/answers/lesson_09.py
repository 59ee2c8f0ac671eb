"""Lesson 09's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "prediction_loss": [
        """
def prediction_loss(logits, window, ahead, every_position):
    wanted = window[:, ahead:][:, : logits.shape[1]]
    if every_position:
        return F.cross_entropy(logits.mT, wanted)
    return F.cross_entropy(logits[:, -1], wanted[:, -1])
""",
        """
def prediction_loss(logits, window, ahead, every_position):
    wanted = window.roll(-ahead, 1)[:, :-2]
    costs = -logits.log_softmax(-1).gather(2, wanted[..., None])
    return costs.mean() if every_position else costs[:, -1].mean()
""",
    ],
    "contributing_layers": [
        """
def contributing_layers(depth, progress):
    return [n for n in range(1, depth + 1) if n == depth or 2 * depth * progress < n]
""",
        """
def contributing_layers(depth, progress):
    return list(range(min(int(2 * depth * progress) + 1, depth), depth + 1))
""",
    ],
    "char_loss": [
        """
def char_loss(model, window, progress, auxiliary):
    total, depth = 0, len(model.layers)
    for n, h in enumerate(model.states(window[:, :-2]), 1):
        if n == depth or (auxiliary.layers and n in contributing_layers(depth, progress)):
            total = total + prediction_loss(model.predict(h, n), window, 1, auxiliary.positions)
            if auxiliary.targets:
                total = total + prediction_loss(model.predict(h, n, 2), window, 2, auxiliary.positions) / 2
    return total
""",
        """
def char_loss(model, window, progress, auxiliary):
    h = model.states(window[:, : window.size(1) - 2])
    return sum(
        prediction_loss(model.predict(h[n - 1], layer=n, ahead=k), window, k, auxiliary.positions) / k
        for k in range(1, 2 + auxiliary.targets)
        for n in contributing_layers(len(h), progress if auxiliary.layers else 1)
    )
""",
    ],
    "temperature_softmax": [
        """
def temperature_softmax(logits, temperature, allowed=None):
    z = logits / max(1e-6, temperature)
    return F.softmax(z if allowed is None else torch.where(allowed, z, -math.inf), -1)
""",
        """
def temperature_softmax(logits, temperature, allowed=None):
    allowed = torch.ones_like(logits).bool() if allowed is None else allowed
    if temperature == 0:
        return F.one_hot(logits.masked_fill(~allowed, -math.inf).argmax(-1), logits.size(-1)).float()
    return (logits / temperature + allowed.float().log()).softmax(-1)
""",
    ],
    "allowed_bytes": [
        """
def allowed_bytes(begun):
    b = torch.arange(256)
    if len(begun) == 0:
        return (b == 9) | (b == 10) | ((b >= 32) & (b < 127)) | ((b >= 194) & (b <= 244))
    ok = (b >= 128) & (b <= 191)
    if len(begun) == 1:
        ok &= b >= {0xC2: 0xA0, 0xE0: 0xA0, 0xF0: 0x90}.get(begun[0], 0)
        ok &= b <= {0xED: 0x9F, 0xF4: 0x8F}.get(begun[0], 255)
    return ok & (b != 0xBD) if begun == [0xEF, 0xBF] else ok
""",
        """
def allowed_bytes(begun):
    def can_finish(start):
        for filler in (b"\\x80", b"\\xbf"):
            first = (start + 3 * filler).decode(errors="surrogateescape")[0]
            if first in "\\t\\n" or " " <= first <= "~" or "\\xa0" <= first < "\\ud800" or first >= "\\ue000":
                return first != "\\ufffd"
        return False

    return torch.tensor([can_finish(bytes([*begun, byte])) for byte in range(256)])
""",
    ],
}

WRONG = {
    "prediction_loss": [
        ("window[:, ahead:]", "window[:, 1:]", "move with `ahead`"),
        ("window[:, ahead:]", "window[:, ahead - 1 :]", "one place too early"),
        ("wanted[:, -1]", "window[:, -1]", "only when `ahead` is 2"),
        ("if every_position", "if True", "only the last position"),
    ],
    "contributing_layers": [
        ("2 * depth", "depth", "not at l / n"),
        ("< n", "<= n", "equals its cut-off"),
        ("n == depth or ", "", "never stops"),
    ],
    "char_loss": [
        (" / 2", "", "weight of 0.5"),
        ("(h, n, 2)", "(h, n)", "classifier of its own"),
        ("auxiliary.layers and ", "", "`auxiliary.layers` off"),
        ("return total", "return torch.tensor(total.item())", "cuts the graph"),
    ],
    "temperature_softmax": [
        ("logits /", "logits *", "do not multiply"),
        ("max(1e-6, temperature)", "temperature", "floor"),
        ("-math.inf", "0", "e⁰ = 1"),
    ],
    "allowed_bytes": [
        ("len(begun) == 1", "False", "second byte is narrower"),
        ("len(begun) == 1", "True", "second byte only"),
        (">= 194", ">= 192", "overlong"),
        ("ok & (b != 0xBD) if begun == [0xEF, 0xBF] else ok", "ok.float()", "torch.bool"),
    ],
}
