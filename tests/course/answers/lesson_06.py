"""Lesson 06's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "record_attention": [
        """
@torch.no_grad()
def record_attention(model, source, target):
    found, handles = {"encoder": [], "decoder": [], "cross": []}, []

    def watch(block, kind):
        handles.append(block.register_forward_hook(lambda _, __, out: found[kind].append(out[1].cpu())))

    for layer in model.encoder.layers:
        watch(layer.self_attention, "encoder")
    for layer in model.decoder.layers:
        watch(layer.self_attention, "decoder")
        watch(layer.cross_attention, "cross")
    try:
        model(source, target)
    finally:
        [handle.remove() for handle in handles]
    return {kind: torch.stack(found[kind], 1) for kind in found}
""",
        """
def record_attention(model, source, target):
    from contextlib import ExitStack

    seen = []
    with ExitStack() as hooks, torch.inference_mode():
        for name, part in model.eval().named_modules():
            if name.endswith("_attention"):
                hooks.enter_context(part.register_forward_hook(lambda m, i, o, name=name: seen.append((name, o[1]))))
        model.decode(target, model.encode(source), source)

    def of(stack, block):
        return torch.cat([w[:, None] for name, w in seen if stack in name and block in name], 1).to("cpu")

    return dict(cross=of("decoder", "cross"), encoder=of("encoder", "self"), decoder=of("decoder", "self"))
""",
    ],
    "alignment_accuracy": [
        """
def alignment_accuracy(weights, truth):
    hits, counted = torch.zeros(weights.shape[:-2]), 0
    for t, links in enumerate(truth):
        if links.any():
            hits += links[weights[..., t, :].argmax(-1)]
            counted += 1
    return hits / counted
""",
        """
def alignment_accuracy(weights, truth):
    peaks = weights == weights.amax(-1, keepdim=True)
    return (peaks & truth).sum((-1, -2)) / (truth.sum(1) > 0).sum()
""",
    ],
    "without_heads": [
        """
@contextmanager
def without_heads(block, heads):
    def hook(module, inputs):
        x = inputs[0]
        d_k = x.size(-1) // block.heads
        for h in heads:
            x[:, :, h * d_k : (h + 1) * d_k] = 0

    handle = block.output.register_forward_pre_hook(hook)
    try:
        yield
    finally:
        handle.remove()
""",
        """
@contextmanager
def without_heads(block, heads):
    saved = block.output.weight.data
    factors = torch.tensor([h not in heads for h in range(block.heads)], device=saved.device)
    block.output.weight.data = saved * factors.repeat_interleave(len(saved) // block.heads)
    try:
        yield
    finally:
        block.output.weight.data = saved
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "record_attention": [
        ("found[kind], 1)", "found[kind])", "second axis"),
        ("finally:", "except ZeroDivisionError:\n        pass\n    else:", "use `finally`"),
        (".cpu()", "", "to the CPU"),
    ],
    "alignment_accuracy": [
        ("/ counted", "/ len(truth)", "no link is not counted"),
        ("/ counted", "/ truth.sum()", "number of links"),
        ("hits / counted", "(hits / counted).mean()", "its own score"),
        ("links[weights[..., t, :].argmax(-1)]", "links.nonzero()[0, 0] == weights[..., t, :].argmax(-1)", "any of"),
    ],
    "without_heads": [
        ("h * d_k : (h + 1) * d_k", "h", "not one"),
        ("h * d_k : (h + 1) * d_k", "h :: block.heads", "neighbours"),
        ("x = inputs[0]", "x = inputs[0].clone()", "Nothing was removed"),
        ("handle.remove()", "pass", "must come back when"),
        ("try:\n        yield\n    finally:\n    ", "yield\n", "use `finally`"),
    ],
}
