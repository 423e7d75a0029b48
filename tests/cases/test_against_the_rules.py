"""Random events of every kind, from several senders with wrong clocks, against a plain statement
of the rules. That statement starts afresh from the whole history after each step, and shares no
code with the ledger.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from math import prod
from random import Random

import pytest

from tests.support import child, network

# The same three tests under two spellings, so that a move must carry everything over.
NAMES = {1: {"a": "A", "b": "B", "c": "C"}, 2: {"a": "B", "b": "Bee", "c": "C"}}
CHANCES = {"a": (0.9, 0.2), "b": (0.7, 0.4), "c": (0.3, 0.8)}
RATES = (0.8, 0.1)
ANALYSTS, REPORTERS = ("office", "second"), ("lab", "other-lab")
CLOCKS = (None, None, timedelta(days=-2), timedelta(minutes=-30), timedelta(hours=3))


@dataclass(eq=False)
class Said:
    """A finding, a source's report, or one version of an imported row."""

    sender: str
    id: str
    test: str
    result: str | float
    run: str | None = None
    source: str | None = None
    exhibit: str | None = None
    corrects: tuple[str, str] | None = None
    restore: bool = False
    is_imported: bool = False

    @property
    def meaning(self):
        return self.test, self.result, self.source


@dataclass
class Rules:
    said: dict = field(default_factory=dict)
    retractions: list = field(default_factory=list)
    # For each field, every update as (its time, no later than its arrival; its place; its value).
    updates: dict = field(default_factory=dict)
    readers: tuple | None = None
    # For each test, the (day, result) of each version of its row, as imported.
    rows: dict = field(default_factory=dict)

    def update(self, name, value, time):
        """Return whether it takes effect."""
        earlier = self.updates.setdefault(name, [])
        earlier.append((time, len(earlier), value))
        return max(earlier)[:2] == earlier[-1][:2]

    def latest(self, *names, default=None):
        every = [update for name in names for update in self.updates.get(name, ())]
        return max(every)[2] if every else default

    def withdrawers(self, finding, seen=()):
        """Who said that its result, or its sender's repeat, is wrong; and if by retracting."""
        key = (finding.sender, finding.id)
        yield from ((who, True) for who, target in self.retractions if target == key)
        for each in self.said.values():
            if each.corrects == key and each.meaning != finding.meaning:
                yield each.sender, False
            elif each.corrects == key and each.sender == finding.sender and not each.restore:
                yield from () if each in seen else self.withdrawers(each, (*seen, finding))

    def fate(self, finding):
        key = (finding.sender, finding.id)
        if any(self.withdrawers(finding)) or any(e.corrects == key for e in self.said.values()):
            return "out"
        fate, line = "in", [finding]
        while line[-1].corrects and not line[-1].restore:
            original = self.said.get(line[-1].corrects)
            if original is None or original in line:
                break
            for who, retracts in self.withdrawers(original):
                repeats, is_known = True, False
                for each in reversed(line):
                    repeats = repeats and each.meaning == original.meaning
                    if each.sender == who and not each.is_imported:
                        is_known = is_known or who == original.sender or not repeats
                if repeats and not is_known:
                    return "out"
                fate = "doubted" if retracts and not is_known else fate
            line.append(original)
        return fate

    def in_force(self):
        return [each for each in self.said.values() if self.fate(each) != "out"]

    def weights(self, finding):
        if finding.source:
            names = (("rates", finding.source, test) for test in (finding.test, None))
            hit, alarm = self.latest(*names, default=RATES)
            return (hit, alarm) if finding.result == "true" else (1 - hit, 1 - alarm)
        return {"true": (1, 0), "false": (0, 1)}.get(finding.result) or (finding.result, 1)

    def posterior(self):
        """None in a conflict."""
        facts = {}
        for each in self.in_force():
            kind = "state" if each.result in ("true", "false") and not each.source else each.run
            facts.setdefault((each.test, each.source, kind), set()).add(self.weights(each))
        if any(len(weights) > 1 for weights in facts.values()):
            return None
        prior = self.latest("prior", default=0.5)
        joint = [prior, 1 - prior]
        for test, chances in CHANCES.items():
            own = [min(weights) for (name, *_), weights in facts.items() if name == test]
            true, false = (prod(weights[at] for weights in own) for at in (0, 1))
            joint = [j * (p * true + (1 - p) * false) for j, p in zip(joint, chances, strict=True)]
        return joint[0] / sum(joint)

    def root(self, finding, seen=()):
        original = self.said.get(finding.corrects)
        return (
            self.root(original, (*seen, finding)) if original and original not in seen else finding
        )

    def attention(self):
        found = {("original-retracted", e.id) for e in self.in_force() if self.fate(e) == "doubted"}
        versions = [said for _, said in self.rows.get("c", ())]
        start = max((at for at, each in enumerate(versions) if each.restore), default=0)
        since = [(each.sender, each.id) for each in versions[start:]]
        by_hand = [self.said.get(target) for _, target in self.retractions]
        retracted = [e.meaning for e in by_hand if e and e.corrects in since and not e.is_imported]
        live = (each for each in self.in_force() if each.is_imported)
        found |= {("original-retracted", each.id) for each in live if each.meaning in retracted}
        firsts = {}
        for each in (e for e in self.in_force() if e.run and e.corrects in self.said):
            if firsts.setdefault((self.root(each), each.test), each).run != each.run:
                found.add(("counted-twice", each.id))
        for test in CHANCES:
            own = [each for each in self.in_force() if each.test == test and each.exhibit]
            if len({each.exhibit for each in own}) > 1:
                found.add(("several-exhibits", own[0].id))
        return found

    def status(self, test):
        if any(each.test == test and not each.source for each in self.in_force()):
            return "done"
        return self.latest(("status", test), default="open")


class Trial:
    def __init__(self, service, seed):
        self.random, self.rules, self.revision, self.step = Random(seed), Rules(), 1, 0
        self.clients = {name: service.client("admin", principal=name) for name in ANALYSTS} | {
            name: service.client("reporter", principal=name) for name in REPORTERS
        }
        self.office, self.start = self.clients["office"], datetime.now(UTC)
        source = {"id": "Witness", "true_positive": RATES[0], "false_positive": RATES[1]}
        for names in NAMES.values():
            nodes = (child(names[test], *chances) for test, chances in CHANCES.items())
            self.office.put_model(network(*nodes, sources=[source]))
        self.office.open(revision=1)
        self.truth = {test: self.random.choice(("true", "false")) for test in CHANCES}

    def typed(self, text):
        return text and self.random.choice((str.upper, str.lower, str.title))(text)

    def node(self, test):
        return NAMES[self.revision][test]

    def send(self, who, kind, data, id=None):
        """Return the answer, or None if the sender cannot see the case; and the event's time."""
        offset = self.random.choice(CLOCKS)
        stamp = offset and (self.start + offset + timedelta(milliseconds=self.step)).isoformat()
        sees = self.rules.readers is None or who in self.rules.readers
        answer = self.clients[who].send(
            kind, data, id or f"s{self.step}", 202 if sees else 404, occurred_at=stamp
        )
        return (answer if sees else None), (min(offset or timedelta(), timedelta()), self.step)

    def target(self, who):
        """Usually a finding that has come, and sometimes one that is yet to."""
        senders = [*self.clients, "lims"] if who in ANALYSTS else [who]
        known = [key for key in self.rules.said if key[0] in senders]
        if known and self.random.random() < 0.8:
            return self.random.choice(known[-5:])
        return self.random.choice(
            list(senders)
        ), f"f{len(self.rules.said) + self.random.randint(1, 2)}"

    def record(self, who):
        random, test = self.random, self.random.choice(list(CHANCES))
        result = self.truth[test] if random.random() < 0.9 else random.choice(("true", "false"))
        said = Said(who, f"f{len(self.rules.said)}", test, result)
        if random.random() < 0.25:
            said.source = "witness"
        elif random.random() < 0.3:
            said.result, said.run = random.choice(((4.0, "run 1"), (0.5, "run 2")))
        if random.random() < 0.55:
            said.corrects, said.restore = self.target(who), random.random() < 0.1
            if (old := self.rules.said.get(said.corrects)) and random.random() < 0.7:
                said.test, said.result, said.source, said.run = (*old.meaning, old.run)
        data = {"note": f"Note {self.step}", "restore": said.restore or None}
        if said.corrects:
            data["supersedes"] = {"sender": said.corrects[0], "event": said.corrects[1]}
        if said.source:
            data |= {"source": self.typed(said.source), "indicator": self.node(said.test)}
        else:
            said.exhibit = random.choice((None, None, None, "jacket", "jacket", "car seat"))
            data |= {"node": self.node(said.test), "exhibit": self.typed(said.exhibit)}
        if said.run:
            data |= {
                "likelihood": {"true": said.result * 2, "false": 2},
                "run": self.typed(said.run),
            }
        else:
            data["state"] = said.result
        if self.send(who, "source.reported" if said.source else "finding.recorded", data, said.id)[
            0
        ]:
            self.rules.said[who, said.id] = said

    def retract(self, who):
        sender, id = self.target(who)
        if self.send(who, "finding.retracted", {"event": id, "sender": sender})[0]:
            self.rules.retractions.append((who, (sender, id)))

    def import_row(self, _):
        """The lab's reports are days apart, and come in any order, with any comment and zone."""
        random, rules, who = self.random, self.rules, self.random.choice(ANALYSTS)
        day = random.choice((1, 10, 20))
        result = "false" if day == 10 else "true"
        restore, versions = random.random() < 0.15, rules.rows.setdefault("c", [])
        zone = random.choice(("UTC", "Asia/Tokyo", "America/New_York"))
        content = f"case,report,test,result,date,note\nc1,R,C,{result},2026-12-{day:02},{self.step}"
        query = f"source=lims&restore={restore}&timezone={zone}"
        sees = rules.readers is None or who in rules.readers
        answer = self.clients[who].call(
            "POST", f"/v1/imports?{query}", content, 200 if sees else 422
        )
        if not sees:
            return
        alike = [(d, said) for d, said in versions if said.result == result]
        counts = any(rules.fate(said) != "out" for _, said in alike)
        if counts:
            is_recorded = restore or day >= versions[-1][0]
        else:
            is_newest = all(day > d for d, _ in versions)
            was_retracted = any(map(self.was_retracted, (said for _, said in alike)))
            was_replaced = len(alike) < len(versions) and not was_retracted
            is_outranked = any(d > day for d, said in versions if said.result != result)
            is_recorded = restore or (is_newest and was_replaced if alike else not is_outranked)
        [row] = answer.json["rows"]
        assert row["status"] == (
            "outdated" if not is_recorded else "changed" if versions else "added"
        )
        if is_recorded:
            said = Said("lims", row["event"], "c", result, is_imported=True)
            if versions:
                last = versions[-1][1]
                said.corrects = (last.sender, last.id)
                is_doubted = rules.fate(last) == "doubted"
                said.restore = restore and is_doubted if counts else restore or bool(alike)
            rules.said[said.sender, said.id] = said
            versions.append((day, said))

    def was_retracted(self, said):
        """By name, or as an unbroken repeat of one that was."""
        while said:
            if any(retracts for _, retracts in self.rules.withdrawers(said)):
                return True
            before = not said.restore and self.rules.said.get(said.corrects)
            said = before if before and before.meaning == said.meaning else None
        return False

    def update_test(self, who):
        test = self.random.choice(list(CHANCES))
        name, value = self.random.choice(
            [("status", "ordered"), ("status", "open"), ("status", "done"), ("cost", self.step)]
        )
        answer, time = self.send(who, "test.updated", {"test": self.node(test), name: value})
        if answer:
            wins = self.rules.update((name, test), value, time)
            takes_effect = wins and (name == "cost" or self.rules.status(test) == value)
            assert ("no_effect" not in answer) == takes_effect

    def update_source(self, _):
        test, rates = self.random.choice([None, *CHANCES]), (self.random.uniform(0.5, 0.9), 0.3)
        data = {"source": self.typed("witness"), "indicator": test and self.node(test)}
        data |= {"true_positive": rates[0], "false_positive": rates[1]}
        self.rules.update(
            ("rates", "witness", test), rates, self.send("office", "source.updated", data)[1]
        )

    def update_case(self, _):
        prior = self.random.uniform(0.1, 0.9)
        everyone = ("office", *self.random.sample(list(self.clients), 3))
        readers = self.random.choice((None, None, everyone))
        data = {"prior": {"true": prior, "false": 1 - prior}, "restricted_to": readers}
        self.rules.readers = readers
        answer, time = self.send("office", "case.updated", data)
        assert ("no_effect" not in answer) == self.rules.update("prior", prior, time)

    def move(self, _):
        old, new = NAMES[self.revision], NAMES[3 - self.revision]
        self.revision = 3 - self.revision
        self.office.update(revision=self.revision, rename={old[test]: new[test] for test in old})

    def advance(self):
        self.step += 1
        actions = [self.record] * 7 + [self.retract, self.import_row, self.update_test] * 3
        actions += [self.update_source, self.update_case, self.move]
        self.random.choice(actions)(self.random.choice(list(self.clients)))

    def check(self):
        rules, found = self.rules, self.office.assessment()
        case = self.office.get("/v1/cases/c1").json
        assert {each["event"] for each in case["findings"]} == {e.id for e in rules.in_force()}
        assert {test["id"]: (test["status"], test["cost"]) for test in case["tests"]} == {
            self.node(test): (rules.status(test), rules.latest(("cost", test), default=1))
            for test in CHANCES
        }
        posterior = found["posteriors"] and found["posteriors"]["H"]["true"]
        assert posterior == pytest.approx(rules.posterior(), abs=1e-12)
        assert {(e["code"], e["events"][0]) for e in found["attention"]} == rules.attention()
        must_resolve = posterior is None or bool(rules.attention())
        assert (found["advice"]["action"] == "resolve") == must_resolve
        sees = rules.readers is None or "second" in rules.readers
        self.clients["second"].get("/v1/cases/c1/version", 200 if sees else 404)


@pytest.mark.parametrize("seed", range(8))
def test_a_case_is_what_the_rules_make_of_its_events(service, seed, store):
    trial = Trial(service, f"{store}-{seed}")
    for _ in range(40):
        trial.advance()
        trial.check()
