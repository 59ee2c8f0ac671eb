"""Lesson 04's pieces as learners might write them: right in other ways, and wrong in typical ways."""

RIGHT = {
    "translation_loss": [
        """
def translation_loss(model, batch, smoothing=0.0):
    source, target = batch
    logits = model(source, target[:, :-1])
    return F.cross_entropy(logits.transpose(1, 2), target[:, 1:], ignore_index=PAD, label_smoothing=smoothing)
""",
        """
def translation_loss(model, batch, smoothing=0.0):
    real = batch.target[:, 1:] != 0
    log_p = model(batch.source, batch.target)[:, :-1][real].log_softmax(-1)
    right = log_p.gather(1, batch.target[:, 1:][real][:, None])
    return -(1 - smoothing) * right.mean() - smoothing * log_p.mean()
""",
    ],
    "corpus_loss": [
        """
@torch.no_grad()
def corpus_loss(model, batches):
    model.eval()
    counts = [batch.target.ne(PAD).sum().item() - len(batch.target) for batch in batches]
    return sum(n * float(translation_loss(model, batch)) for n, batch in zip(counts, batches)) / sum(counts)
""",
        """
def corpus_loss(model, batches):
    model.train(False)
    losses = []
    with torch.inference_mode():
        for source, target in batches:
            each = F.cross_entropy(model(source, target[:, :-1]).mT, target[:, 1:], reduction="none")
            losses.append(each[target[:, 1:] > 0])
    return torch.cat(losses).mean().item()
""",
    ],
    "train_step": [
        """
def train_step(model, batch, loss_function, optimizers, clip):
    model.train()
    loss = loss_function(model, batch)
    [each.zero_grad() for each in optimizers]
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm=clip)
    [each.step() for each in optimizers]
    return float(loss.detach())
""",
        """
def train_step(model, batch, loss_function, optimizers, clip):
    model.zero_grad(set_to_none=False)
    (loss := loss_function(model.train(), batch)).backward()
    gradients = [p.grad for p in model.parameters() if p.grad is not None]
    length = math.sqrt(sum(g.square().sum() for g in gradients))
    for g in gradients:
        g *= min(1, clip / length)
    for optimizer in reversed(optimizers):
        optimizer.step()
    return loss.item()
""",
    ],
    "rate_factor": [
        """
def rate_factor(step, settings):
    S = settings.steps
    S_w, S_d = (max(share * S, 1) for share in (settings.warmup, settings.cooldown))
    return min((step + 1) / S_w, 1, (S - step) / S_d)
""",
        """
def rate_factor(step, settings):
    done, left, factor = (step + 1) / settings.steps, 1 - step / settings.steps, 1
    if done < settings.warmup:
        factor = done / settings.warmup
    if left < settings.cooldown * factor:
        factor = left / settings.cooldown
    return factor
""",
    ],
}

# A piece of the first right version, what a learner might write instead, and a part of the advice that this earns.
WRONG = {
    "translation_loss": [
        ("target[:, 1:]", "target[:, :-1]", "the next token"),
        (" ignore_index=PAD,", "", "`PAD`"),
        ("logits.transpose", "logits.softmax(-1).transpose", "softmax itself"),
        (", label_smoothing=smoothing", "", "Hand `smoothing` on"),
        ("=smoothing)", "=smoothing).item()", "no gradient"),
    ],
    "corpus_loss": [
        (" - len(batch.target)", "", "`<sos>`"),
        ("batch.target.ne(PAD).sum().item() - len(batch.target)", "1", "mean of the batches' means"),
        ("model.eval()", "", "dropout off"),
        ("float(translation_loss(model, batch))", "translation_loss(model, batch)", "plain Python number"),
    ],
    "train_step": [
        ("model.train()", "", "dropout on"),
        ("[each.zero_grad() for each in optimizers]", "", "Clear the old gradients first"),
        ("[each.step() for each in optimizers]", "optimizers[0].step()", "Every optimizer"),
        ("grad_norm_(model.parameters(), max_norm=", "grad_value_(model.parameters(), ", "not each number"),
        ("return", "model.zero_grad()\n    return", "not at its end"),
    ],
    "rate_factor": [
        ("(step + 1)", "step", "Step 0"),
        ("share * S", "int(share * S)", "Do not round"),
        ("max(share * S, 1)", "share * S", "may be 0"),
        ("S_w, 1,", "S_w,", "stays at 1"),
    ],
}
