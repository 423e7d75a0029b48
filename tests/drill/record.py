"""What the clients were told, and the judging of it."""

from collections import Counter, defaultdict

import numpy as np


class Record:
    def __init__(self):
        self.receipts = defaultdict(dict)  # By case, then version: the event, and its hash.
        self.acknowledged, self.served = Counter(), Counter()  # Each case's highest version.
        self.shown = defaultdict(set)
        self.counts, self.violations = Counter(), []

    def require(self, holds, violation):
        if not holds:
            self.violations.append(violation)

    def acknowledge(self, case, event, receipt):
        version, entry = receipt["version"], (event, receipt["head"])
        first = self.receipts[case].setdefault(version, entry)
        self.require(first == entry, f"{case}: two events were given version {version}.")
        self.acknowledged[case] = max(self.acknowledged[case], version)

    def see(self, case, assessment):
        """From a poll, a stream or a webhook."""
        posterior = tuple((assessment.get("posteriors") or {"H": {}})["H"].values())
        ranking = assessment.get("ranking")
        tests = None if ranking is None else frozenset(entry["test"] for entry in ranking)
        self.shown[case].add((assessment["version"], assessment["status"], posterior, tests))
        self.served[case] = max(self.served[case], assessment["version"])
        self.counts["assessments checked"] += 1

    def judge(self, case, ledger, oracle):
        """Once every event has been acknowledged. `ledger` is as the service lists it."""
        receipts = self.receipts[case]
        stored = {each["version"]: (each["id"], each["data"], each["hash"]) for each in ledger[1:]}
        told = {v: (event["id"], event["data"], head) for v, (event, head) in receipts.items()}
        self.require(stored == told, f"{case}: the ledger is not what was acknowledged.")
        self.require(
            len({each[0] for each in stored.values()}) == len(stored), f"{case}: an id is repeated."
        )
        right = dict(enumerate(oracle.answers(receipts[v][0] for v in sorted(receipts)), 1))
        for version, status, posterior, tests in self.shown[case]:
            expected, open_tests = right.get(version, ((), None))
            if expected is None:
                agrees = status == "conflict"
            else:
                agrees = (
                    (status, len(posterior)) == ("ok", len(expected))
                    and np.allclose(posterior, expected, rtol=0, atol=1e-9)
                    and tests in (None, open_tests)
                )
            self.require(agrees, f"{case}: version {version} was shown wrongly, as {status}.")
