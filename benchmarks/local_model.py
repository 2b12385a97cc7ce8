"""`local:` beside Ollama, with the same weights in 8 bits and the same cores. Linux only.

    python -m llm_bots.providers.local.install HuggingFaceTB/SmolLM2-1.7B-Instruct
    python -m benchmarks.local_model    # about 20 minutes on two cores

A time is that of the whole `otree test`, loading included. Memory is the peak of the lab and its
model together. Ollama gets a slot for each trader, so that it too can keep a seat's history.
Last, a fresh model is asked again what a busy one had answered, and 8 bits are set beside 32.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from benchmarks.peers.meter import Meter
from llm_bots.providers import Message, Options, Request, make_provider
from llm_bots.providers.local.process import stop_workers
from tests.support.lab import BIN, Lab, Run
from tests.support.real_models import LOCAL_VENV, OLLAMA_SPEC, local_weights, real_ollama

MOST_MINUTES, MOST_GIGABYTES = 15, 5
TRADERS = 4
SHARED = "seed=1 llm_temperature=1 llm_max_tokens=300 llm_call_seconds=3600"
LONE = "ultimatum_agents", 32, ""
MARKET = "herding_market_models", TRADERS, f"traders={TRADERS} periods=3"
CELL = "ultimatum_agents", 2000, "llm_probabilities=true"


def play(folder, model, session, **variables):
    """Prints and gives a session's seconds and gigabytes, and gives its calls."""
    config, seats, settings = session
    lab = Lab(tempfile.mkdtemp(dir=folder))
    env = lab.env | {"LLM_MODEL": model, "LLM_LAB_SET": f"{SHARED} {settings}", **variables}
    env["LLM_LAB_LOCAL_VENV"] = str(LOCAL_VENV)
    (lab.folder / "llm_profiles.toml").write_text(
        "[ollama.options]\noptions = { num_ctx = 3072, top_k = 0, top_p = 1.0 }"
    )
    command = [BIN / "otree", "test", config, str(seats), "--export", "out"]
    started = time.monotonic()
    with Meter(os.getpid()) as meter:
        run = subprocess.run(command, cwd=lab.folder, env=env, capture_output=True, text=True)
    seconds = time.monotonic() - started
    if run.returncode:
        sys.exit(run.stdout + run.stderr)
    gigabytes = (meter.peak_megabytes - psutil.Process().memory_full_info().pss / 1e6) / 1000
    calls = [call for call in Run(lab.folder / "out", "").calls() if call["purpose"] == "form"]
    read, written = (sum(call[f"{side}_tokens"] for call in calls) for side in ("input", "output"))
    print(
        f"{model.partition(':')[0]}: {config}, {seats} seats: {seconds:.0f} s, {gigabytes:.1f} GB; "
        f"{len(calls)} calls, {read:,} tokens read and {written:,} written",
        flush=True,
    )
    return seconds, gigabytes, calls


def is_the_same_alone(model, call):
    """Asks a model that has read nothing else, and compares its reply and its probabilities."""
    system, *messages = call["messages"]
    sent, exact = call["sent"], bool(call["probabilities"])
    options = Options(sent["max_tokens"], sent["temperature"], probabilities=exact)
    turns = tuple(Message(each["role"], each["content"]) for each in messages)
    request = Request(system["content"], turns, sent["schema"], options, sent["seed"])
    reply = asyncio.run(make_provider(model).complete(request))
    stop_workers()
    ours = reply.text, reply.probabilities, reply.valid_share
    return ours == (call["reply"], call["probabilities"], call["valid_share"])


def moved_by_8_bits(in_8_bits, in_32_bits):
    """Gives, for each prompt that both had, the share of probability on other answers."""
    coarse, fine = (
        {json.dumps(call["messages"]): dict(call["probabilities"]) for call in calls}
        for calls in (in_8_bits, in_32_bits)
    )
    return sorted(
        sum(max(0, p - coarse[prompt].get(answer, 0)) for answer, p in fine[prompt].items())
        for prompt in fine.keys() & coarse.keys()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="a SmolLM2")
    name = parser.parse_args().model
    local, os.environ["LLM_LAB_LOCAL_VENV"] = f"local:{name}", str(LOCAL_VENV)
    with tempfile.TemporaryDirectory() as folder:
        ours = [play(folder, local, session) for session in (LONE, MARKET, CELL)]
        threads = psutil.cpu_count(logical=False)
        with real_ollama(Path(folder), local_weights(name), threads, TRADERS, "q8_0") as address:
            theirs = []
            # One at a time is its default, and lets lone agents share one slot's start.
            for session, at_once in ((LONE, 1), (MARKET, TRADERS)):
                variables = {"OLLAMA_HOST": address, "OLLAMA_NUM_PARALLEL": str(at_once)}
                theirs.append(play(folder, OLLAMA_SPEC, session, **variables))
                unload = {"model": OLLAMA_SPEC.partition(":")[2], "keep_alive": 0}
                httpx.post(f"{address}/api/generate", json=unload, trust_env=False)
        last = (max(calls, key=lambda call: call["started_at"]) for _, _, calls in ours[1:])
        is_same = [is_the_same_alone(local, call) for call in last]
        print(f"The market's last call, and the cell's, are the same when asked alone: {is_same}")
        wide = play(folder, local, (CELL[0], 16, CELL[2]), LLM_LAB_LOCAL_BITS="32")
    moved = moved_by_8_bits(ours[2][2], wide[2])
    print(
        f"8 bits move {moved[0]:.1%} to {moved[-1]:.1%} of the probability, in {len(moved)} prompts"
    )
    targets = {
        f"a cell in {MOST_MINUTES} minutes": ours[2][0] < 60 * MOST_MINUTES,
        "ahead of Ollama on both": all(a[0] < b[0] for a, b in zip(ours, theirs, strict=False)),
        f"under {MOST_GIGABYTES} GB": all(each[1] < MOST_GIGABYTES for each in ours),
        "sharing changes nothing": all(is_same),
    }
    sys.exit("; ".join(f"Missed: {name}" for name, is_met in targets.items() if not is_met) or 0)


if __name__ == "__main__":
    main()
