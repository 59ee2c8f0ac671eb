"""The runs behind lesson 15: its stored trial, and SmolLM2 against transformers and peft."""

import time
from collections.abc import Callable
from statistics import median

import torch
import typer

from nbutils.corpora import load_text
from nbutils.corpora.models import fetch_model
from nbutils.course.experiments import run_experiment
from nbutils.llama import ByteTokens, generate, held_out_loss, load_llama, text_windows, train_small
from nbutils.llama.recipes import stage_recipes
from nbutils.llama.released import our_name
from nbutils.transformer import add_lora, merge_lora

app = typer.Typer(help=__doc__, add_completion=False)
NAME, PROMPT, COUNT = "SmolLM2-135M", "The Transformer is a neural network that", 128


@app.command()
def stages() -> None:
    """Make Llama's changes to the course's decoder one at a time, on Tiny Shakespeare, with three seeds."""
    text, recipes = load_text("real"), stage_recipes()

    def run(stage: str, seed: int) -> dict[str, float]:
        model = train_small(text.train, recipes[stage], seed)
        loss = held_out_loss(model, text_windows(text.dev, ByteTokens(), recipes[stage].context))
        return {"loss": round(loss, 4), "parameters": sum(weight.numel() for weight in model.parameters())}

    run_experiment("modern_decoder", "python benchmarks/llama.py stages", text.name, recipes, range(3), run)


@app.command()
@torch.no_grad()
def compare(rounds: int = 5) -> None:
    """SmolLM2 in float32: logits, greedy text and its time against transformers, and LoRA against peft."""
    import peft
    import transformers

    (ours, tokenizer), folder = load_llama(NAME), fetch_model(NAME)["config.json"].parent
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    prompt = tokenizer.encode(PROMPT)
    options = {"max_new_tokens": COUNT, "do_sample": False, "eos_token_id": None, "pad_token_id": 0}
    writers: dict[str, Callable[[], list[int]]] = {
        "ours": lambda: generate(ours, prompt, COUNT),
        "transformers": lambda: theirs.generate(torch.tensor([prompt]), **options)[0, len(prompt) :].tolist(),
    }
    written = {name: write() for name, write in writers.items()}  # which also warms both up
    seconds: dict[str, list[float]] = {name: [] for name in writers}
    for _ in range(rounds):
        for name, write in writers.items():
            started = time.perf_counter()
            write()
            seconds[name].append(time.perf_counter() - started)
    same = written["ours"] == written["transformers"]
    print(f"{COUNT} greedy tokens on {torch.get_num_threads()} threads; the same tokens: {same}")
    for name, times in seconds.items():
        print(f"  {name}: median {median(times):.2f} s, from {min(times):.2f} to {max(times):.2f}")

    ids = torch.tensor([prompt + written["ours"]])
    plain = ours(ids)
    print(f"Largest difference in {ids.size(1)} positions' logits")
    print(f"  from transformers: {(plain - theirs(ids).logits).abs().max():.1e}")
    torch.manual_seed(0)
    config = peft.LoraConfig(r=8, lora_alpha=16, target_modules=["q_proj", "v_proj"])
    adapted = peft.inject_adapter_in_model(config, theirs)
    add_lora(ours, ["query", "value"], rank=8, alpha=16)
    for name, matrix in adapted.named_parameters():
        if "lora_" in name:
            place = our_name(name).replace("lora_", "").replace(".default", "")
            ours.get_parameter(place).copy_(matrix.normal_(std=0.02))
    unmerged = ours(ids)
    print(f"  that random adapters make: {(unmerged - plain).abs().max():.1e}")
    print(f"  from peft, with the same adapters: {(unmerged - adapted(ids).logits).abs().max():.1e}")
    merge_lora(ours)
    print(f"  between merged and unmerged: {(unmerged - ours(ids)).abs().max():.1e}")


if __name__ == "__main__":
    app()
