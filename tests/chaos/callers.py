"""People and programs that call the workers over HTTP, and note what was confirmed."""

import random
import threading
import time
from contextlib import suppress
from itertools import count

import httpx

from tests.chaos.checker.sent import REPLAYED, Review, task_of

TRAINING, PLATFORM = "/vitto-api/training", "/ai-api/platform"

_REQUEST_SECONDS, _LONGEST_SECONDS = 3, 24


class AbandonedError(Exception):
    """The run has ended, and a request is still unanswered."""


class Callers:
    def __init__(self, workers, sent):
        self.abandoned = threading.Event()
        self._workers, self._sent = workers, sent
        self._reviewers, self._replaying = count(), threading.Lock()

    def configure(self, agent, policy):
        changes = {"description": f"The notes of {agent}.", "policy": policy}
        self._insist("PUT", f"{TRAINING}/agents/{agent}", changes)
        self._sent.configured[agent] = changes

    def teach(self, lesson):
        self._sent.lessons.append(entry := [lesson, None])
        entry[1] = self._insist("POST", f"{TRAINING}/teach", lesson).json()["itemId"]

    def post(self, task):
        self._insist("POST", "/vitto-api/events/task.completed", task)
        self._sent.posted[task_of(task)] = task

    def export(self, task, bodies):
        for body in bodies:
            if reply := self._insist("POST", "/v1/traces", body).json():
                self._sent.errors.append(f"/v1/traces answered {reply}")
            time.sleep(random.uniform(0, 1))
        self._sent.traced[task_of(task)] = task

    def ask_for_context(self, request):
        self._insist("POST", f"{TRAINING}/context", request)
        self._sent.contexts += 1

    def review(self, agent, decision):
        """Each attempt has a reviewer's name of its own, by which the ledger shows what came of it."""
        queue = self._insist("GET", f"{PLATFORM}/training/review?agentId={agent}&limit=5").json()["items"]
        item_id, response = queue and random.choice(queue)["id"], None
        while item_id and response is None:
            request = {"decision": decision, "reviewer": f"reviewer-{next(self._reviewers)}"}
            self._sent.reviews[request["reviewer"]] = Review(agent, item_id, decision)
            response = self._try("POST", f"{TRAINING}/review/{item_id}", request, also=(404, 409))
        if response and response.is_success:
            if ruling := response.json()["review"]:
                self._sent.confirmed_reviews.add(ruling["reviewer"])
            else:
                self._sent.errors.append(f"the decision to {decision} {item_id} was confirmed with no ruling")

    def erase(self, request, agent, mark):
        self._insist("POST", f"{TRAINING}/erase", request)
        self._look_for(agent, mark)

    def delete(self, agent, mark):
        """A 404 then means that an attempt which gave no answer has done it."""
        while not self._insist("GET", f"{PLATFORM}/agents/{agent}", also=[404]).is_success:
            time.sleep(0.5)
        self._insist("DELETE", f"{TRAINING}/agents/{agent}", also=[404])
        self._sent.deleted.add(agent)
        self._look_for(agent, mark)

    def replay(self, agent):
        """One at a time, and once for an agent. One that says it has failed on a full disk is asked for again."""
        if agent in self._sent.replay_attempts or not self._replaying.acquire(blocking=False):
            return
        while agent not in self._sent.replays:
            began, replay = time.monotonic(), self._follow_a_replay(agent)
            if replay["status"] == "done" or self._sent.disk_was_full_at < began:
                self._sent.replays[agent] = replay
        self._replaying.release()

    def _follow_a_replay(self, agent):
        response, request = None, {"agentIds": [agent], "policy": REPLAYED, "apply": True}
        while response is None:
            self._sent.replay_attempts[agent] += 1
            response = self._try("POST", f"{TRAINING}/replay?wait=false", request)
        while response.status_code == 202:
            time.sleep(1)
            response = self._insist("GET", response.headers["location"])
        return response.json()

    def _look_for(self, agent, mark):
        """On every worker that answers. A correction that waits for its task can't be known to be anyone's yet."""
        self._sent.erased.add(mark)
        for worker in list(self._workers):
            query = {"agentId": agent, "q": mark}
            with suppress(httpx.TransportError):
                page = worker.http.get(f"{PLATFORM}/training/examples", params=query, timeout=_REQUEST_SECONDS).json()
                if any(
                    (item["source"], item["status"]) != ("correction", "candidate") for item in page.get("items", ())
                ):
                    self._sent.leaks.append(f"{worker.folder.name} showed {mark} after its erasure was confirmed")

    def _insist(self, method, path, body=None, also=()):
        """It waits longer each time, so that its repeats don't swamp a cluster that is slow."""
        seconds = _REQUEST_SECONDS
        while (response := self._try(method, path, body, also, seconds)) is None:
            seconds = min(2 * seconds, _LONGEST_SECONDS)
        return response

    def _try(self, method, path, body=None, also=(), seconds=_LONGEST_SECONDS):
        """Asks any worker, as a load balancer would. None unless it answers with a success, or a status in `also`."""
        if self.abandoned.is_set():
            raise AbandonedError(f"{method} {path} was never confirmed")
        with suppress(httpx.TransportError):
            response = random.choice(self._workers).http.request(method, path, json=body, timeout=seconds)
            if response.is_success or response.status_code in also:
                return response
            if response.status_code != 503:
                self._sent.errors.append(f"{method} {path} answered {response.status_code}: {response.text[:200]}")
        time.sleep(0.2)
        return None
