# /// script
# # WordLlama's own loader needs an older tokenizers than streamssl, so peers run apart.
# dependencies = [
#     "annoy", "graphlearning", "hnswlib", "huggingface-hub", "onnxruntime", "scikit-learn",
#     "selectolax", "tokenizers<1", "wordllama",
# ]
# ///
"""Score `streamssl label`, at its default settings, against the best peer on each task.

The best peer is picked afterwards, for each cell and each measure, from peers.json. Peers that use
MiniLM count only under --minilm, where our messages carry its vectors too. Exits 0 where the mean
lead reaches --lead and no cell trails by more than --slack, on both measures.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import tasks

COMMAND = shlex.split(os.environ.get("STREAMSSL", "streamssl"))


def label(messages: list[tasks.Record], *flags: str) -> list[tasks.Record]:
    """Stream the messages through the product and return the results that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "stream.jsonl"
        source.write_text("".join(json.dumps(message) + "\n" for message in messages))
        run = subprocess.run([*COMMAND, "label", source, *flags], capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{run.stderr}\nstreamssl label exited with {run.returncode}")
    return [json.loads(line) for line in run.stdout.split("\n") if line]


def measure(name: str, budget: str, minilm: bool) -> list[float]:
    messages, truth = tasks.load(name)
    if minilm and "vector" not in messages[0]:
        import peers

        vectors = peers.minilm(name, peers.plain_texts(messages)).astype(float).round(4).tolist()
        messages = [m | {"vector": vector} for m, vector in zip(messages, vectors, strict=True)]
    scores = []
    for draw in tasks.DRAWS:
        known = tasks.labelled(truth, budget, draw)
        stream = [m | {"label": truth[i]} if i in known else m for i, m in enumerate(messages)]
        labels = {result["id"]: result["label"] for result in label(stream)}
        guesses = [labels.get(message["id"]) for message in messages]
        scores.append(tasks.score(truth, guesses, known))
    return [mean(column) for column in zip(*scores, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help="default: every set in the peers' table")
    parser.add_argument("--budgets", nargs="+", default=tasks.BUDGETS, choices=tasks.BUDGETS)
    parser.add_argument("--peers", type=Path, default=Path(__file__).with_name("peers.json"))
    parser.add_argument("--minilm", action="store_true", help="also send MiniLM's vectors")
    parser.add_argument("--lead", type=float, default=3.0)
    parser.add_argument("--slack", type=float, default=3.0)
    options = parser.parse_args()
    table = json.loads(options.peers.read_text())

    print("set            labels  accuracy   lead  macro-F1   lead  best peer")
    leads = []
    for name in options.sets or table:
        for budget in options.budgets:
            peers = {
                peer: figures
                for peer, figures in table[name][budget].items()
                if options.minilm or not peer.startswith("minilm")
            }
            ours = measure(name, budget, options.minilm)
            lead = [ours[i] - max(peer[i] for peer in peers.values()) for i in (0, 1)]
            leads.append(lead)
            print(
                f"{name:14} {budget:7} {ours[0]:8.1f} {lead[0]:+6.1f}"
                f" {ours[1]:9.1f} {lead[1]:+6.1f}  {max(peers, key=peers.__getitem__)}",
                flush=True,
            )
    accuracy, f1 = (mean(column) for column in zip(*leads, strict=True))
    worst = min(map(min, leads))
    print(f"mean lead: accuracy {accuracy:+.1f}, macro-F1 {f1:+.1f}; worst cell {worst:+.1f}")
    return 0 if min(accuracy, f1) >= options.lead and worst >= -options.slack else 1


if __name__ == "__main__":
    sys.exit(main())
