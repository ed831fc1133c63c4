"""Random steps in a tournament, each sent to a server and applied to a plain record.

The record also says whether the server should accept the step.
"""

import json
import time
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = 86_400_000_000
LONG_AGO = 18_000 * DAY
LEVELS = [0.1, 0.5, 0.9]
TIMES = ("opens_at", "closes_at", "resolved_at", "made_at", "as_of", "from", "to")


def now():
    return time.time_ns() // 1000


def micros(text):
    return (datetime.fromisoformat(text) - EPOCH) // timedelta(microseconds=1)


def on_the_wire(body):
    return {
        name: (EPOCH + timedelta(microseconds=value)).isoformat()
        if name in TIMES and value
        else value
        for name, value in body.items()
    }


class Season:
    def __init__(self, admin, random, timing, kinds, entrants, weighted=0.4):
        self.admin, self.random, self.timing, self.kinds = admin, random, timing, kinds
        self.entrants = [f"p{n}" for n in range(entrants)]
        self.events, self.first_rule, self.weighted = [], None, weighted
        for entrant in self.entrants:
            self.send("entrants", {"id": entrant})

    def send(self, path, body, allowed=True, method="POST"):
        """Return the time at which the server stored it, or None if it was rightly refused."""
        reply = self.admin.request(method, path, json=on_the_wire(body))
        assert reply.status_code in ((200, 201) if allowed else (409, 422)), (body, reply.text)
        if allowed:
            return micros(reply.json().get("received_at") or reply.json()["created_at"])

    def maybe(self, chance, *values):
        return self.random.choice(values) if self.random.random() < chance else None

    def day(self, first, last):
        """Whole days, so that times often coincide."""
        return LONG_AGO + self.random.randint(first, last) * DAY

    def pick(self, *statuses):
        """Choose an event, nearly always one with one of these statuses."""
        fitting = [event for event in self.events if event["status"] in statuses]
        return self.random.choice(self.maybe(0.9, fitting) or self.events)

    def form(self, event):
        random = self.random
        if event["kind"] == "binary":
            percent = (
                random.choice([0, 50, 100]) if random.random() < 0.15 else random.randint(1, 99)
            )
            return {"probability": percent / 100}
        if event["kind"] == "categorical":
            names = event["categories"]
            if self.maybe(0.2, True):
                return {"answer": random.choice(names), "confidence": random.choice([0.4, 0.9, 1])}
            counts = {name: random.randint(1, 9) for name in names[: self.maybe(0.1, -1)]}
            return {"probabilities": {n: c / sum(counts.values()) for n, c in counts.items()}}
        values = [random.randint(0, 12) for _ in range(5)]
        forms = [
            {"samples": values[: random.randint(2, 5)]},
            {"point": values[0]},
            {"distribution": {"family": "normal", "mean": values[0], "sd": 1 + values[1] / 4}},
        ]
        if "levels" in event:
            forms += [
                {"quantiles": dict(zip(map(str, LEVELS), sorted(values[:3]), strict=True))}
            ] * 2
        return random.choice(forms)

    def outcome(self, event):
        if event["kind"] == "numeric":
            return self.random.randint(2, 9)
        return self.random.choice(event.get("categories") or [False, True])

    def settings(self, event):
        return {
            "weight": self.maybe(self.weighted, 0.5, 2, 3),
            "cluster": self.maybe(0.3, "x", "y", "z"),
            "reference_class": self.maybe(0.3, "r", "s"),
            "tags": {key: self.random.choice("12") for key in "gh" if self.maybe(0.8, True)},
            "base_rate": self.maybe(0.15, self.form(event)),
        }

    def create(self):
        random = self.random
        event = {"id": f"e{len(self.events)}", "kind": random.choice(self.kinds)}
        if event["kind"] == "categorical":
            event["categories"] = random.choice([["b", "a", "c"], ["a", "b", "c"], ["u", "v"]])
            event["ordered"] = random.random() < 0.5
        if event["kind"] == "numeric":
            event |= {"scale": self.maybe(0.8, 2, 5)} | (self.maybe(0.6, {"levels": LEVELS}) or {})
        event |= self.settings(event)
        event["opens_at"] = self.maybe(0.6, self.day(0, 3))
        closes = [now() + DAY, self.day(5, 10), self.day(5, 10)]
        event["closes_at"] = random.choice([None] * (self.timing == "last") + closes)
        created_at = self.send("events", event)
        event |= {"created_at": created_at, "status": "unresolved", "resolved_at": None}
        self.events.append(event | {"forecasts": [], "resolutions": []})
        return self.events[-1]

    def is_open(self, event):
        closed = event["closes_at"] is not None and event["closes_at"] < now()
        return not closed and event["resolved_at"] is None

    def keep(self, event, entrant, form, made_at, received_at):
        forecast = {"entrant": entrant, "form": form, "made_at": made_at}
        event["forecasts"].append(forecast | {"received_at": received_at})
        natural = "wis" if "levels" in event else "crps" if event["kind"] == "numeric" else "brier"
        if natural == "crps" and "point" in (form or {}):
            natural = "absolute_error"
        self.first_rule = self.first_rule or natural

    def submit(self, withdraw=False):
        still_open = [event for event in self.events if self.is_open(event)]
        event = self.random.choice(self.maybe(0.9, still_open) or self.events)
        seen = [each["entrant"] for each in event["forecasts"]]
        entrant = self.random.choice((withdraw and seen) or self.entrants)
        form = None if withdraw else self.form(event)
        own = [each for each in event["forecasts"] if each["entrant"] == entrant]
        own.sort(key=lambda each: each["made_at"] or 0)
        unchanged = bool(own) and own[-1]["form"] == form
        allowed = unchanged or (self.is_open(event) and bool(own or form))
        body = {"event": event["id"], "entrant": entrant, **(form or {"withdraw": True})}
        if (at := self.send("forecasts", body, allowed)) and not unchanged:
            self.keep(event, entrant, form, at, at)

    def withdraw(self):
        self.submit(withdraw=True)

    def import_history(self, events=None, count=None):
        """Import forecasts of one kind, some early, some late and some without times."""
        events = events or [self.random.choice(self.events)]
        lines, new = [], []
        for event in events:
            taken = {(each["entrant"], each["made_at"]) for each in event["forecasts"]}
            for _ in range(count or self.random.randint(1, 6)):
                slot = self.random.choice(self.entrants), self.maybe(0.85, self.day(-1, 11))
                form = self.form(event)
                if slot in taken or not form.keys() & {"probability", "probabilities", "point"}:
                    continue
                taken.add(slot)
                new.append((event, slot[0], form, slot[1]))
                row = on_the_wire({"event": event["id"], "entrant": slot[0], "made_at": slot[1]})
                if "probabilities" in form:
                    shares = form["probabilities"].items()
                    lines += [row | {"category": name, "probability": p} for name, p in shares]
                else:
                    lines.append(row | ({"value": form["point"]} if "point" in form else form))
        if lines:
            file, options = "\n".join(map(json.dumps, lines)), {}
            live = [e for e, *_ in new for f in e["forecasts"] if f["made_at"] == f["received_at"]]
            if not all(map(self.is_open, live)):
                assert self.admin.post("imports", content=file).status_code == 409
                options = {"reason": "it came by post"}
            reply = self.admin.post("imports", content=file, params=options)
            assert reply.json().get("forecasts") == len(new), reply.text
            at = now()
            for each in new:
                self.keep(*each, at)

    def fits(self, event, resolved_at):
        """Say whether an event with these times may have been resolved then."""
        early = self.timing == "last" and resolved_at < (event["closes_at"] or 0)
        return not early and resolved_at > (event["opens_at"] or 0)

    def rule(self, event, action, outcome=None, resolved_at=None, reason=None):
        last = (event["resolutions"] or [{}])[-1]
        when = resolved_at or event["resolved_at"]
        status = {"resolve": "resolved", "annul": "annulled", "reopen": "unresolved"}[action]
        unchanged = (status, outcome, when) == (
            event["status"],
            last.get("outcome"),
            event["resolved_at"],
        )
        unchanged = unchanged and when is not None
        allowed = reason is not None if event["status"] != "unresolved" else action != "reopen"
        allowed = allowed and (action != "resolve" or self.fits(event, when or now()))
        body = {"outcome": outcome} if action == "resolve" else {action: True}
        body |= {"event": event["id"], "resolved_at": resolved_at, "reason": reason}
        if (at := self.send("resolutions", body, allowed or unchanged)) and not unchanged:
            event |= {"status": status, "resolved_at": when or at}
            resolution = {"action": action, "outcome": outcome, "resolved_at": when or at}
            event["resolutions"].append(resolution | {"received_at": at})

    def resolve(self, event=None):
        event = event or self.pick("unresolved")
        past = (event["closes_at"] or now()) < LONG_AGO + 99 * DAY
        when = self.maybe(0.8 if past else 0.1, self.day(2, 14))
        self.rule(event, "resolve", self.outcome(event), when)

    def correct(self):
        event = self.pick("resolved", "annulled")
        when, reason = self.maybe(0.3, self.day(2, 14)), self.maybe(0.9, "a mistake")
        self.rule(event, "resolve", self.outcome(event), when, reason)

    def annul(self):
        self.rule(self.pick("resolved", "unresolved"), "annul", reason="ambiguous")

    def reopen(self):
        self.rule(self.pick("resolved", "annulled"), "reopen", reason="too soon")

    def change(self, event, changes):
        after = event | changes
        allowed = (after["opens_at"] or 0) < (after["closes_at"] or float("inf"))
        allowed = allowed and (self.timing == "last" or after["closes_at"] is not None)
        if event["status"] == "resolved":
            allowed = allowed and self.fits(after, event["resolved_at"])
        if self.send(f"events/{event['id']}", changes, allowed, "PATCH"):
            event |= changes
            if event["status"] == "unresolved" and "closes_at" in changes:
                event["resolved_at"] = None

    def close(self):
        closes_at = self.random.choice([now(), now(), now() + DAY, self.day(2, 10), None])
        self.change(self.pick("unresolved"), {"closes_at": closes_at})

    def edit(self):
        event = self.pick("resolved")
        changes = self.settings(event) | {"opens_at": self.maybe(0.8, self.day(0, 6))}
        self.change(event, dict(self.random.sample(sorted(changes.items()), 2)))
