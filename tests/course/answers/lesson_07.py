"""Lesson 07's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "exponential_decay": [
        """
def exponential_decay(step, settings):
    w = settings.steps * settings.warmup
    if step < w:
        return min(1, (step + 1) / w)
    return 100 ** -((step - w) / (settings.steps - w))
""",
        """
def exponential_decay(step, settings):
    done = step / settings.steps
    if step + 1 <= settings.warmup * settings.steps:
        return (done + 1 / settings.steps) / settings.warmup
    return min(1.0, math.exp(math.log(0.01) * (done - settings.warmup) / (1 - settings.warmup)))
""",
    ],
    "cosine_decay": [
        """
def cosine_decay(step, settings):
    w = settings.steps * settings.warmup
    if step < w:
        return min(1, (step + 1) / w)
    return 0.5 + 0.5 * math.cos((step - w) / (settings.steps - w) * math.pi)
""",
        """
def cosine_decay(step, settings):
    factor = exponential_decay(step, settings)
    if step < settings.warmup * settings.steps:
        return factor
    return math.cos(math.pi / 2 * math.log(factor, 0.01)) ** 2
""",
    ],
    "gradient_by_layer": [
        """
def gradient_by_layer(model, batch):
    model.train(False)
    for weight in model.parameters():
        weight.grad = None
    translation_loss(model, batch).backward()
    layers = list(model.encoder.layers) + list(model.decoder.layers)
    return [math.sqrt(sum(w.grad.square().sum() for w in layer.parameters())) for layer in layers]
""",
        """
def gradient_by_layer(model, batch):
    loss, norms = translation_loss(model.eval(), batch), []
    for stack in (model.encoder, model.decoder):
        for layer in stack.layers:
            gradients = torch.autograd.grad(loss, list(layer.parameters()), retain_graph=True)
            norms.append(float(torch.cat([g.flatten() for g in gradients]).norm()))
    return norms
""",
    ],
    "source_gain": [
        """
def source_gain(model, batches):
    usual = corpus_loss(model, batches)
    return corpus_loss(model, [Batch(torch.roll(s, 1, 0), t) for s, t in batches]) - usual
""",
        """
def source_gain(model, batches):
    wrong = [batch._replace(source=torch.cat([batch.source[-1:], batch.source[:-1]])) for batch in batches]
    before, after = (corpus_loss(model, each) for each in (batches, wrong))
    return after - before
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "exponential_decay": [
        ("(step + 1)", "step", "use step + 1"),
        ("settings.steps * settings.warmup", "settings.warmup", "a share of the steps"),
        ("(step - w) / (settings.steps - w)", "step / settings.steps", "p starts from 0"),
    ],
    "cosine_decay": [
        (" * math.pi", "", "The angle"),
        ("0.5 + 0.5 * ", "", "halve the sum"),
        ("(settings.steps - w)", "settings.steps", "must reach 1"),
    ],
    "gradient_by_layer": [
        ("model.train(False)", "pass", "dropout off"),
        ("weight.grad = None", "pass", "Clear them"),
        ("math.sqrt(sum(w.grad.square().sum()", "float(sum(w.grad.norm()", "Norms do not add up"),
    ],
    "source_gain": [
        ("s, 1, 0", "s, 1", "whole rows"),
        ("s, 1, 0", "s, -1, 0", "down, not up"),
        (" - usual", "", "Subtract"),
    ],
}
