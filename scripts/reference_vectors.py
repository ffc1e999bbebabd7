"""Prints what transformers gives for one pair on each base model: the encoder test's fixture.

    pip install torch==2.9.0 'transformers<5'
    python3 scripts/reference_vectors.py > tests/fixtures/transformers.json
"""

import hashlib
import json

import torch
import transformers
from huggingface_hub import hf_hub_download

MODELS = {
    "FacebookAI/xlm-roberta-large": "c23d21b0620b635a76227c604d44e43a9f0ee389",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
}
FILES = {"config": "config.json", "tokenizer": "tokenizer.json", "weights": "model.safetensors"}
SOURCE, TARGET = "Two lighthouses blinked", "Zwei Leuchttürme мигали"
FEATURE_STEP = 128


def sha256(path):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def reference(repository, revision):
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository, revision=revision)
    model = transformers.AutoModel.from_pretrained(repository, revision=revision).eval()
    inputs = tokenizer(SOURCE.split(), TARGET.split(), is_split_into_words=True, return_tensors="pt")
    with torch.inference_mode():
        hidden = model(**inputs).last_hidden_state[0, :, ::FEATURE_STEP]
    sums = {key: sha256(hf_hub_download(repository, name, revision=revision)) for key, name in FILES.items()}
    return {
        "base": {"repository": repository, "revision": revision, "sha256": sums},
        "source": SOURCE,
        "target": TARGET,
        "ids": inputs.input_ids[0].tolist(),
        "feature_step": FEATURE_STEP,
        "hidden": [round(value, 5) for value in hidden.flatten().tolist()],
    }


print("[\n" + ",\n".join(json.dumps(reference(*model), ensure_ascii=False) for model in MODELS.items()) + "\n]")
