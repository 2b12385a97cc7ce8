"""Holds prompts, exports and reports to those of an earlier commit.

    python -m benchmarks.unchanged --against COMMIT

It plays the same seeded studies with that commit's code and with today's, against a loopback
server whose answers follow from each request, and compares every file that they write.
"""

import argparse
import io
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from tests.support.lab import clean_env, rows_of
from tests.support.loopback import Loopback, valid_answer
from tests.support.needs import ROOT

UNTIMED = "decision_seconds = 0\nreading_seconds = 0\n"
#: For each case: the session config, its size, and the rest of the study file.
CASES = {
    "ultimatum": ("ultimatum_models", 8, '[factors]\nllm_method = ["direct", "chain_of_thought"]'),
    "ultimatum_agents": ("ultimatum_agents", 12, "[factors]\nllm_temperature = [0, 0.5]"),
    "herding": ("herding_market_models", 8, '[factors]\ntreatment = ["I", "III"]'),
    "herding_lab": ("herding_market_lab", 4, f"[settings]\n{UNTIMED}traders = 4"),
    "beauty": ("beauty_contest_models", 6, f"[settings]\n{UNTIMED}reflection_seconds = 0"),
    "beauty_repeated": ("beauty_contest_repeated", 6, f"[settings]\n{UNTIMED}"),
    "plain": ("plain", 6, "[factors]\nllm_temperature = [0, 0.5]"),
}
PLAIN = 'SESSION_CONFIGS += [dict(name="plain", app_sequence=["plain"], num_demo_participants=2)]\n'
MODEL = "openai:stand-in"
TEXTS = {".csv", ".html", ".json", ".jsonl", ".md", ".tex", ".toml", ".txt"}
#: What differs between two runs of the same code.
NOISE = [
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?)?",
    r"127\.0\.0\.1:\d+",
    r"(?<=;base64,)[\w+/=]+",
    r'(?<=seconds": )[\d.e-]+',
    r'(?<=run_id": )"\w+"|(?<=lab_code": )"\w+"|(?<="id": )"\w+"',
]
NOISY_COLUMN = re.compile(r"seconds|epoch_time")


def answer(call):
    """A random valid answer, the same for the same request."""
    if call.schema is None:
        return None
    draws = random.Random(json.dumps([call.text, call.body.get("seed")]))

    def draw(schema):
        low, high = schema.get("minimum"), schema.get("maximum")
        if "enum" in schema:
            return draws.choice([each for each in schema["enum"] if each is not None])
        if low is not None and high is not None:
            return draws.randint(int(low), int(high))
        if schema.get("type") == "string":
            return draws.choice(["It is fair & wise.", "=1+1 <b>50%</b>", "They may say no."])
        return draws.random() < 0.5 if schema.get("type") == "boolean" else valid_answer(schema)

    return {name: draw(schema) for name, schema in call.schema["properties"].items()}


def record(code, case, out):
    """Play one case with the code in that folder, and write all that it makes to `out`."""
    config, size, rest = CASES[case]
    with tempfile.TemporaryDirectory() as name, Loopback(answer) as server:
        lab = Path(name)
        for folder in ("_static", "_templates"):
            shutil.copytree(code / folder, lab / folder)
        shutil.copytree(ROOT / "tests/apps/plain", lab / "plain")
        shutil.copy(code / "project.py", lab)
        (lab / "settings.py").write_text((code / "settings.py").read_text("utf-8") + PLAIN, "utf-8")
        study = f'config = "{config}"\nparticipants = {size}\nreplications = 2\nseed = 1\n{rest}\n'
        (lab / "study.toml").write_text(study, "utf-8")

        def run(*command):
            env = clean_env(PYTHONPATH=str(code), **server.env)
            command = [sys.executable, "-m", "llm_lab", *command]
            done = subprocess.run(command, cwd=lab, env=env, capture_output=True, encoding="utf-8")
            if done.returncode:
                sys.exit(f"{case} failed with the code in {code}:\n{done.stdout}{done.stderr}")

        run(*f"run study.toml --out out/study --model {MODEL} --workers 1 --accept-missing".split())
        run(*f"report out/study --out out/report --judge {MODEL} --judge-sample 5".split())
        run("export", "out/study", "--out", "out/export", "--format", "csv")
        prompts = sorted(json.dumps(call.body, indent=1) for call in server.calls)
        (lab / "out/requests.txt").write_text("\n".join(prompts).replace("\\n", "\n"), "utf-8")
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(lab / "out", out, ignore=shutil.ignore_patterns("work", "*.sqlite3"))


def noise_of(folder):
    """A pattern for what differs between runs, with the codes that oTree drew in this one."""
    rows = rows_of((folder / "study/llm_answers.csv").read_text("utf-8"))
    codes = {row[name] for row in rows for name in ("session_code", "participant_code")}
    return re.compile("|".join([*NOISE, *codes]))


def lines_of(path, noise):
    """The file without its noise. A table has one line a cell, so that a difference is small."""
    if not path.exists():
        return []
    if path.suffix not in TEXTS:
        return ["a file that is not text"]
    text = noise.sub("0", path.read_bytes().decode())
    if path.suffix == ".csv":
        rows = enumerate(rows_of(text), 1)
        cells = ((number, *cell) for number, row in rows for cell in row.items())
        return [f"{n} {key}: {value}" for n, key, value in cells if not NOISY_COLUMN.search(key)]
    if path.suffix == ".jsonl":
        calls = map(json.loads, text.splitlines())
        return sorted(f"{key}: {value}" for call in calls for key, value in call.items())
    return re.sub(r">\s*<", ">\n<", text).splitlines()


def differences(before, after):
    """The changed lines of each file that differs, and the number of files."""
    noise = {top: noise_of(top) for top in (before, after)}
    names = {path.relative_to(top) for top in noise for path in top.rglob("*") if path.is_file()}
    changed = {}
    for name in sorted(names):
        old, new = (lines_of(top / name, noise[top]) for top in noise)
        if old != new:
            changed[name] = changed_lines(old, new)
    return changed, len(names)


def changed_lines(old, new):
    gone = [f"- {line}" for line in (Counter(old) - Counter(new)).elements()]
    come = [f"+ {line}" for line in (Counter(new) - Counter(old)).elements()]
    return gone, come


def code_at(commit, folder):
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", "--format=zip", commit], cwd=ROOT)
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            files.extractall(folder)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", required=True, metavar="COMMIT")
    parser.add_argument("--only", action="append", choices=CASES, help="may be repeated")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="reuse that commit's files")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep today's files here")
    parser.add_argument("--lines", type=int, default=3, help="to print of each difference")
    options = parser.parse_args()
    differing = 0
    with tempfile.TemporaryDirectory() as scratch:
        earlier = (options.keep or Path(scratch)).resolve() / options.against
        for case in options.only or CASES:
            before, after = earlier / case, (options.out or Path(scratch)) / case
            if not before.exists():
                record(code_at(options.against, earlier / "code"), case, before)
            record(ROOT, case, after)
            changed, files = differences(before, after)
            differing += len(changed)
            print(f"{case}: {files - len(changed)} of {files} files are the same.", flush=True)
            for name, (gone, come) in changed.items():
                print(f"  {name}: {len(gone)} lines have gone, and {len(come)} are new.")
                for line in gone[: options.lines] + come[: options.lines]:
                    print(f"    {line[:200]}")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
