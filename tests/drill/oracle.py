"""The right answer for a case, by enumeration. It shares no code with the service."""

import numpy as np


class Oracle:
    """For a model whose tests are leaves, and whose first node is the hypothesis."""

    def __init__(self, model):
        parents = {parent for node in model["nodes"] for parent in node["parents"]}
        self.states = {node["id"]: node["states"] for node in model["nodes"]}
        hidden = [node["id"] for node in model["nodes"] if node["id"] in parents]
        worlds = np.indices([len(self.states[name]) for name in hidden]).reshape(len(hidden), -1)
        value = dict(zip(hidden, worlds, strict=True))
        self._hypothesis, self._rest, self.tests = worlds[0], np.ones(worlds.shape[1]), {}
        for node in model["nodes"][1:]:
            sizes = [len(self.states[parent]) for parent in node["parents"]]
            rows = np.ravel_multi_index([value[parent] for parent in node["parents"]], sizes)
            table = np.array(node["table"])[rows]
            if node["id"] in parents:
                self._rest *= table[np.arange(len(rows)), value[node["id"]]]
            else:
                self.tests[node["id"]] = table
        self._prior = model["nodes"][0]["table"][0]

    def answers(self, events):
        """After each event in turn, from version 1: the posterior (None for a conflict), and the
        open tests."""
        findings, withdrawn, prior = {}, set(), self._prior
        yield self._answer([], prior)
        for event in events:
            data = event["data"]
            if "node" in data and event["id"] not in withdrawn:
                findings[event["id"]] = data
            if target := data.get("event", data.get("supersedes")):
                withdrawn.add(target)
                findings.pop(target, None)
            if "prior" in data:
                prior = list(data["prior"].values())
            yield self._answer(findings.values(), prior)

    def _answer(self, findings, prior):
        weights = self._rest * np.array(prior)[self._hypothesis]
        states = {(each["node"], each["state"]) for each in findings if "state" in each}
        if len(states) > len(dict(states)):
            return None, None
        for node, state in states:
            weights = weights * self.tests[node][:, self.states[node].index(state)]
        likelihoods = {}
        for each in findings:
            if "likelihood" in each:
                given = np.array(list(each["likelihood"].values()))
                likelihoods[each["node"]] = likelihoods.get(each["node"], 1) * given
        for node, given in likelihoods.items():
            if node not in dict(states):  # A known state makes it the same in every world.
                weights = weights * (self.tests[node] @ given)
        totals = np.bincount(self._hypothesis, weights)
        if not totals.any():
            return None, None
        return totals / totals.sum(), self.tests.keys() - {each["node"] for each in findings}
