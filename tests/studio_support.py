"""A real studio on a free port, and a client that talks to it as the page does."""

import time
from contextlib import contextmanager

import httpx

from kutna.studio.server import serving


class Client(httpx.Client):
    def __init__(self, address, folder):
        super().__init__(base_url=address.partition("/?")[0], trust_env=False, timeout=120)
        self.address, self.folder = address, folder

    def ask(self, method, route, body=None, **query):
        answer = self.request(method, f"/api/{route}", json=body, params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def refusal(self, method, route, body=None, status=400, **query):
        answer = self.request(method, f"/api/{route}", json=body, params=query)
        assert answer.status_code == status, answer.text
        return answer.json()["message"]

    def create(self, *steps):
        return self.ask("POST", "processes", {"document": {"steps": list(steps)}})

    def save(self, process):
        process |= self.ask("PUT", "process", process, path=process["path"])

    def run(self, process, **wanted):
        """Each step's status once the run has ended."""
        status = self.ask("POST", "process/run", wanted, path=process["path"])
        return self.until(process, lambda status: not status["running"], status)["steps"]

    def until(self, process, condition, status=None):
        deadline, status = time.monotonic() + 200, status or self.ask("GET", "process/status", path=process["path"])
        while not condition(status):
            assert time.monotonic() < deadline, status
            status = self.ask("GET", "process/status", path=process["path"], after=status["stamp"])
        return status

    def states(self, process):
        return states(self.ask("GET", "process/status", path=process["path"])["steps"])


def step(name, op, *inputs, **settings):
    return {"name": name, "op": op, "inputs": list(inputs), "settings": settings}


def states(steps):
    return {name: status["state"] for name, status in steps.items()}


@contextmanager
def studio_in(folder):
    with serving(folder) as address, Client(address, folder) as client:
        client.get(address)
        yield client
