#!/usr/bin/env python3
"""Times the default recipe's LoRA step in PyTorch, to set beside what `postedit train` prints.

    bench_training.py SOURCE TARGET [--steps 4] [--bf16]

The same 18 layers of XLM-R large, with rank 16 on every linear map of the top 10, AdamW, and batches
of 760 subwords. Its one linear head is cheaper than postedit's heads.
"""

import argparse
import time
from pathlib import Path

import torch
import transformers

BASE = "FacebookAI/xlm-roberta-large"
LAYERS, ADAPTED, RANK, BATCH_TOKENS = 18, 10, 16, 760


class LowRank(torch.nn.Module):
    def __init__(self, frozen):
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Linear(frozen.in_features, RANK, bias=False)
        self.up = torch.nn.Linear(RANK, frozen.out_features, bias=False)
        torch.nn.init.zeros_(self.up.weight)

    def forward(self, x):
        return self.frozen(x) + self.up(self.down(x))


def adapted_encoder(number_type):
    encoder = transformers.AutoModel.from_pretrained(
        BASE, num_hidden_layers=LAYERS, add_pooling_layer=False, dtype=number_type
    ).requires_grad_(False)
    for module in list(encoder.encoder.layer[-ADAPTED:].modules()):
        for name, child in module.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(module, name, LowRank(child))
    return encoder


def batches(tokenizer, pairs):
    """From the median length up, so that there is next to no padding."""
    sequences = sorted((tokenizer(*pair)["input_ids"] for pair in pairs), key=len)
    batch = []
    for ids in sequences[len(sequences) // 2 :]:
        if (len(batch) + 1) * len(ids) > BATCH_TOKENS:
            yield tokenizer.pad({"input_ids": batch}, return_tensors="pt")
            batch = []
        batch.append(ids)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--bf16", action="store_true")
    args = parser.parse_args()
    transformers.logging.set_verbosity_error()
    encoder = adapted_encoder(torch.bfloat16 if args.bf16 else torch.float32)
    head = torch.nn.Linear(encoder.config.hidden_size, 1)
    optimiser = torch.optim.AdamW([p for p in [*encoder.parameters(), *head.parameters()] if p.requires_grad])
    pairs = zip(*(path.read_text(encoding="utf-8").splitlines() for path in (args.source, args.target)))
    steps = []
    for _, batch in zip(range(args.steps + 1), batches(transformers.AutoTokenizer.from_pretrained(BASE), pairs)):
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=args.bf16):
            logits = head(encoder(**batch).last_hidden_state)
        torch.nn.functional.softplus(logits.float()).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        steps.append((int(batch["attention_mask"].sum()), time.perf_counter() - start))
    # The first step warms up.
    tokens, seconds = map(sum, zip(*steps[1:]))
    print(f"{tokens / seconds:.0f} tokens a second on {torch.get_num_threads()} threads")


if __name__ == "__main__":
    main()
