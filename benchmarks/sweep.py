"""Every route and page, as each role, on awkward shapes at a size and at ten times it.

It fails on a 500, on a request whose time grows more than 15 times, and past a cap on memory.
"""

import argparse
import re
import resource
import sys
import time
from math import inf
from typing import NamedTuple

from baserate.web import sessions
from baserate.web.routers import ROUTERS as PAGES
from benchmarks.awkward_shapes import SHAPES
from benchmarks.harness import megabytes, serving
from tests.servers import ADMIN_TOKEN, bearer

MOST_GROWTH, MOST_MEGABYTES = 15, 1024
# Times below this are mostly noise, and count as this.
LEAST_SECONDS = 0.02
ROLES = ["anonymous", "reader", "entrant", "organiser", "admin"]
# For the parameters of paths, and the required ones of queries.
VALUES = {
    "entrant": "p0", "event": "e0", "a": "p0", "b": "base-rate", "by": "g", "cost": 1, "loss": 4,
    "name": "final", "version": "1", "rest": "nowhere", "series": "sales",
}  # fmt: skip
PAGE_PARAMETERS = {"entrant": ["entrant"], "event": ["event"], "head-to-head": ["a", "b"]}
# Tried besides the plain request, wherever a route takes all their parameters.
VARIANTS = [{"format": "csv"}, {"limit": 3}, {"entrant": "p0", "limit": 3}, {"tag": "g:1"}]
FILE = "entrant,event,probability\np0,next,0.5\n"
# In place of the document's examples, which name things that these tournaments lack.
BODIES = {
    "/forecasts": {"event": "next", "entrant": "p0", "probability": 0.25},
    "/resolutions": {"event": "spare", "outcome": True},
    "/events/{event}": {"title": "Swept"},
    "/tokens": {"role": "reader"},
    "{tournament}": {"title": "Swept"},
    "/events": {"id": "new", "kind": "binary", "closes_at": "2999-01-01T00:00:00Z"},
}


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    body: dict

    def __str__(self):
        query = "&".join(f"{name}={value}" for name, value in self.query.items())
        return f"{self.method} {self.path}?{query}".removesuffix("?")


def calls(document):
    """List a call for each operation in the OpenAPI document and each page, with deletions last."""
    found = []
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            known = {p["name"]: p for p in operation.get("parameters", []) if p["in"] == "query"}
            query = {name: VALUES[name] for name in known if known[name].get("required")}
            body = {}
            for content in operation.get("requestBody", {}).get("content", {}).values():
                own = [each for end, each in BODIES.items() if path.endswith(end)]
                example = own[0] if own else content.get("example")
                body = {"json": example} if isinstance(example, dict | list) else {"content": FILE}
            variants = [v for v in VARIANTS if method == "get" and v.keys() <= known.keys()]
            queries = dict.fromkeys(tuple((query | each).items()) for each in [{}, *variants])
            found += [Call(method.upper(), path, dict(each), body) for each in queries]
    for route in (route for router in PAGES for route in router.routes):
        query = {name: VALUES[name] for name in PAGE_PARAMETERS.get(route.path.split("/")[-1], [])}
        for method in sorted(route.methods - {"HEAD"}):
            form = {"data": {"event": "spare", "outcome": "yes"}} if method == "POST" else {}
            if form and route.path.endswith("/upload"):
                form = {"files": {"file": ("file.csv", FILE)}}
            found.append(Call(method, route.path.replace(":path", ""), query, form))
    return sorted(found, key=lambda call: (call.method == "DELETE") / len(call.path))


def sweep(server, shape, size, meter, roles=ROLES, tries=1):
    """Return what `meter` reads across each call, by the call and the role. None may be a 500.

    A GET's is the least of its `tries`.
    """
    costs = {}
    with server.tournament(public=True) as admin, server.client(token=None) as client:
        shape(admin, size)
        closing = {"kind": "binary", "closes_at": "2999-01-01T00:00:00Z"}
        admin.post("/events", json=[{"id": id, **closing} for id in ("next", "spare")])
        admin.post("/series", json={"id": "sales", "step": "P1D", "horizon": 7, "season": 7})
        admin.post("/standings", json={"id": "final"}).raise_for_status()
        tokens = {"anonymous": None, "admin": ADMIN_TOKEN}
        for role in ("reader", "entrant", "organiser"):
            body = {"role": role, "entrant": "p0" if role == "entrant" else None}
            tokens[role] = admin.post("/tokens", json=body).json()["token"]
        spare = admin.post("/tokens", json={"role": "reader"}).json()["id"]
        values, export = VALUES | {"tournament": admin.id, "token": spare}, admin.get("/export")

        for turn, call in enumerate(calls(client.get("/openapi.json").json())):
            path = re.sub(r"\{(\w+)\}", lambda name: values[name[1]], call.path)
            body = {"content": export.content} if path.endswith("/restore") else call.body
            query = call.query | ({"id": f"{admin.id}-copy"} if path.endswith("/restore") else {})
            for attempt, role in enumerate(roles * (tries if call.method == "GET" else 1)):
                # A new revision, so that no reply comes from a cache.
                admin.patch(str(admin.base_url).rstrip("/"), json={"title": f"{turn} {attempt}"})
                headers = {"Sec-Fetch-Site": "same-origin"}
                if token := tokens[role]:
                    headers |= bearer(token) | {"Cookie": f"{sessions.COOKIE}={token}"}
                began = meter()
                reply = client.request(call.method, path, params=query, headers=headers, **body)
                costs[str(call), role] = min(meter() - began, costs.get((str(call), role), inf))
                assert reply.status_code < 500, f"{call} as {role}: {reply.text}"
    return costs


def growth(small, large, least):
    """Return each call's growth in cost, the largest first."""
    ratios = {call: large[call] / max(small[call], least) for call in small}
    return sorted(ratios.items(), key=lambda each: -each[1])


def timed_growth(server, shape, size):
    small, large = (sweep(server, shape, n, time.perf_counter, tries=2) for n in (size, 10 * size))
    return dict(growth(small, large, LEAST_SECONDS)), large


def run(database, shapes):
    print("| shape | size | fastest growth | slowest at ten times | peak |\n|---|---|---|---|---|")
    failed = False
    for shape in (each for each in SHAPES if each.__name__ in shapes):
        with serving(database) as server:
            pid, size = server.process.pid, SHAPES[shape][0]
            # This spares the machine. Reserved memory counts too, so it is well above the cap.
            resource.prlimit(pid, resource.RLIMIT_DATA, (6 * MOST_MEGABYTES << 20,) * 2)
            ratios, large = timed_growth(server, shape, size)
            if max(ratios.values()) > MOST_GROWTH:  # A busy spell seldom hits one call twice.
                again, large = timed_growth(server, shape, size)
                ratios = {call: min(ratios[call], again[call]) for call in ratios}
            peak = megabytes(server, "VmHWM")
        (call, role), most = max(ratios.items(), key=lambda each: each[1])
        slowest = max(large, key=large.get)
        print(
            f"| {shape.__name__} | {size:,} | {most:.1f}×: `{_short(call)}` as {role} "
            f"| {large[slowest]:.2f} s: `{_short(slowest[0])}` | {peak:,.0f} MB |",
            flush=True,
        )
        failed |= most > MOST_GROWTH or peak > MOST_MEGABYTES
    if failed:
        sys.exit(f"Past {MOST_GROWTH} times the time, or {MOST_MEGABYTES:,} MB.")


def _short(call):
    return re.sub(r"(/v1)?/tournaments/\{tournament\}(?=/)", "", call)


if __name__ == "__main__":
    names = [shape.__name__ for shape in SHAPES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--shapes", nargs="+", choices=names, default=names)
    run(**vars(parser.parse_args()))
