"""Runs in the local environment, and prints what test_local_engine.py asserts on.

Tiny models with random weights stand for each architecture. transformers itself is the judge.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random

import torch
import transformers

sys.path.append(str(Path(__file__).parents[2] / "llm_bots/providers/local"))
from worker import integers, readers, sizes
from worker.jobs import Jobs
from worker.pieces import extended

SIZES = dict(vocab_size=300, hidden_size=64, intermediate_size=448, num_hidden_layers=2)
SIZES |= dict(num_attention_heads=4, num_key_value_heads=2, initializer_range=0.1)
SIZES |= dict(max_position_embeddings=512, pad_token_id=0, bos_token_id=1, eos_token_id=2)
OWN = {
    "gemma3_text": dict(sliding_window=40, layer_types=["sliding_attention", "full_attention"]),
    "granite": dict(logits_scaling=2.0, attention_multiplier=0.1),
    "mistral": dict(sliding_window=40),
    "smollm3": dict(no_rope_layers=[1, 0]),
    "lfm2": dict(layer_types=["conv", "full_attention"]),
}


def read(reader, texts):
    """Gives the logits after each text, and the tokens that it took."""
    found, tokens = {}, 0
    while waiting := [text for text in texts if text not in found]:
        if all(reader.logits(text) is None for text in waiting):
            tokens += sum(reader.step(waiting))
        found |= {t: logits for t in waiting if (logits := reader.logits(t)) is not None}
    return torch.stack([found[text] for text in texts]), tokens


def conversations():
    """Gives three rounds of six seats. All have one start, and each round extends a seat's last."""
    draws = Random(1)
    seats = [draws.choices(range(300), k=70)] * 6
    for _ in range(3):
        seats = [seat + draws.choices(range(300), k=draws.randrange(40, 70)) for seat in seats]
        yield [extended(extended((), seat[:-1]), seat[-1:]) for seat in seats]


def of_architecture(kind, scratch):
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(kind, **SIZES, **OWN.get(kind, {}))
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            parameter.normal_(std=0.1)
    model.save_pretrained(folder := scratch / kind)
    texts = [*conversations()][-1][:2]
    tokens = ([token for piece in text for token in piece.tokens] for text in texts)
    stock = torch.stack([model(torch.tensor([each])).logits[0, -1] for each in tokens])
    errors = {}
    for bits in (32, 8):
        reader = readers.reader_for(folder, bits, scratch)
        errors[reader.precision] = float((read(reader, texts)[0] - stock).norm() / stock.norm())
    return errors


def of_sharing(scratch):
    def reader(**sizes):
        return readers.reader_for(scratch / "llama", 8, scratch, **sizes)

    rounds = [*conversations()]
    alone = torch.cat([read(reader(), [text])[0] for text in rounds[-1]])
    findings = {"distinct": sum(len(p.tokens) for p in {p for r in rounds for t in r for p in t})}
    torch.set_num_threads(3)  # which divides no batch evenly
    # The small cache holds 300 tokens, of about 1,100.
    for name, shared in {"in_memory": reader(), "on_disk": reader(cache_bytes=300 * 256)}.items():
        results = [read(shared, texts) for texts in rounds]
        findings[name] = [torch.equal(results[-1][0], alone), sum(n for _, n in results)]
    torch.set_num_threads(1)
    integers.HAS_KERNELS = False
    findings["same_without_kernels"] = torch.equal(read(reader(), rounds[-1])[0], alone)
    return findings


def of_a_real_model(folder, scratch):
    """Sets the exact probabilities beside those of a plain forward pass, and beside draws."""
    jobs = Jobs(folder, 32, 1, scratch)
    messages = [{"role": "user", "content": "Pick a number from 0 to 12. Reply in JSON."}]
    schema = {"type": "object", "required": ["n"], "additionalProperties": False}
    schema["properties"] = {"n": {"type": "integer", "minimum": 0, "maximum": 12}}
    replies = [json.dumps({"n": n}) for n in range(13)]
    asked = dict(messages=messages, schema=schema, seconds=1e9, max_tokens=20, temperature=1.5)
    for seed in range(300):
        jobs.add(asked | {"id": seed, "seed": seed, "replies": [] if seed else replies})
    results = [*jobs.finished()]
    while jobs.open:
        jobs.step()
        results += jobs.finished()
    exact = next(each for each in results if "chances" in each)

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    start = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    words = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    ends = [token for token, word in enumerate(words) if word[0] in ",} \t\r\n"]
    opening, free = len(tokenizer(start + '{"n": ').input_ids), 0.0
    for number in range(13):
        tokens = tokenizer(f'{start}{{"n": {number}').input_ids
        kept = len(tokens) - opening + 1
        chances = model(torch.tensor([tokens]), logits_to_keep=kept).logits[0].softmax(-1)
        free += float(chances[range(kept - 1), tokens[opening:]].prod() * chances[-1, ends].sum())
    return {
        "exact": [exact["chances"].get(reply, 0) for reply in replies],
        "drawn": [sum(each["text"] == reply for each in results) for reply in replies],
        "valid_share": [exact["valid_share"], free],
        "tokens": [jobs.tokens_done, exact["input_tokens"]],
    }


def main(real_model):
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    scratch = Path(tempfile.mkdtemp())
    findings = {
        "real": of_a_real_model(real_model, scratch),
        "errors": {kind: of_architecture(kind, scratch) for kind in (*sizes.SHARING, "lfm2")},
        "sharing": of_sharing(scratch),
    }
    print(json.dumps(findings))
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
