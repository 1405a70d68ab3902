"""What each way of keeping examples does for accuracy on a test split, through a running Vitto."""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import httpx

from benchmarks import labelled
from benchmarks.labelled import Case
from tests.harness import LIFTED, Server

TAUGHT, BATCH = 154, 100
_NO_RATES = {"perHour": 10**6, "perDay": 10**6}
_KEEP_ALL = LIFTED | {"duplicateThreshold": 1}

POLICIES = {
    "taught": None,
    "first-come": _NO_RATES | {"poolSize": 0},  # with no pool, there is nothing to choose from
    "chosen": _NO_RATES,
    "everything": _KEEP_ALL,  # and it is told of no failure
    "every-right": _KEEP_ALL,
    "trusted": _NO_RATES | {"trustVerifiedOutcomes": True, "maxTopicShare": 1},
}
_INSTRUCTION = {"role": "system", "content": "Answer the last message as the examples do, and say nothing else."}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/ and text2sql-advising/")
    parser.add_argument("--sets", nargs="+", default=list(labelled.NAMES), help="or other folders in it")
    parser.add_argument("--corpora", nargs="+", default=list(POLICIES), choices=list(POLICIES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--questions", type=int, help="a sample of the test split; all of it by default")
    parser.add_argument("--model-url", help="an OpenAI-compatible server that answers, instead of the first example")
    parser.add_argument("--model", default="default", help="its model's name")
    parser.add_argument("--max-tokens", type=int, default=16, help="of its reply")
    options = parser.parse_args()

    for name in options.sets:
        train, test = (labelled.read(options.data, name, split) for split in ("train", "test"))
        accuracies, labels = defaultdict(list), {case.output: case.label for case in train}
        for seed in options.seeds:
            asked = random.Random(seed).sample(test, options.questions or len(test))
            with TemporaryDirectory() as folder, Server(folder) as server:
                for corpus in options.corpora:
                    size = _learn(server, corpus, train, random.Random(seed))
                    answers = list(_answers(server, corpus, asked, options))
                    accuracies[corpus].append(accuracy := _accuracy(answers, asked, labels))
                    row = f"{name:12}seed {seed}  {corpus:12}{size:7,} examples{accuracy:8.1%}"
                    if options.model_url:
                        row += f", nearest label {_accuracy([_nearest(a, labels) for a in answers], asked, labels):.1%}"
                    print(row, flush=True)
        _summarise(name, {corpus: 100 * fmean(each) for corpus, each in accuracies.items()})


def _learn(server: Server, corpus: str, train: list[Case], rng: random.Random) -> int:
    """The stream comes in small batches, so the first to arrive do take the free places."""
    cases = rng.sample(train, len(train))
    server.configure(corpus, policy=POLICIES[corpus] or {})
    for case in cases[:TAUGHT]:
        server.teach(agentId=corpus, prompt=case.prompt, output=case.output)
    tasks = []
    for number, case in enumerate(cases[TAUGHT:] if POLICIES[corpus] else []):
        output, is_right = labelled.attempt(case, train, rng)
        outcome = {"success": is_right or corpus == "everything"}
        tasks.append({"agentId": corpus, "taskId": number, "prompt": case.prompt, "output": output, "outcome": outcome})
    for start in range(0, len(tasks), BATCH):
        server.post("/vitto-api/events/task.completed", tasks[start : start + BATCH], wait=True)
    server.settle(seconds=600)
    return server.get(f"/ai-api/platform/agents/{corpus}")["corpus"]["active"]


def _answers(server: Server, corpus: str, asked: list[Case], options: argparse.Namespace) -> Iterator[str]:
    for case in asked:
        context = server.context(corpus, case.prompt)
        if options.model_url:
            messages = [_INSTRUCTION, *context["messages"], {"role": "user", "content": case.prompt}]
            request = {"model": options.model, "messages": messages, "temperature": 0, "max_tokens": options.max_tokens}
            reply = httpx.post(f"{options.model_url}/chat/completions", json=request, timeout=600, trust_env=False)
            yield reply.raise_for_status().json()["choices"][0]["message"]["content"].strip()
        else:
            yield context["examples"][0]["output"] if context["examples"] else ""


def _accuracy(answers: list[str], asked: list[Case], labels: dict[str, str]) -> float:
    return fmean(labels.get(answer) == case.label for answer, case in zip(answers, asked, strict=True))


def _nearest(answer: str, labels: dict[str, str]) -> str:
    """A small model often makes a label up, such as `auto_top_up` for `automatic_top_up`."""
    return get_close_matches(answer, labels, 1, 0)[0]


def _summarise(name: str, points: dict[str, float]) -> None:
    print(f"{name}, mean: " + ", ".join(f"{corpus} {each:.1f}" for corpus, each in points.items()))
    if {"taught", "first-come", "chosen"} <= points.keys():
        first, chosen = (points[corpus] - points["taught"] for corpus in ("first-come", "chosen"))
        print(
            f"  lift {chosen:+.1f} against first-come's {first:+.1f}"
            + (f": {chosen / first:.2f}x" if first > 0 else "")
        )
    if {"everything", "every-right", "trusted"} <= points.keys():
        errors = (100 - points["trusted"]) / (100 - points["everything"])
        print(f"  trusted: {points['trusted'] - points['every-right']:+.1f} points from every right answer,", end=" ")
        print(f"with {errors:.2f} of the errors of keeping everything", flush=True)


if __name__ == "__main__":
    main()
