"""Every endpoint, page and command, once and fresh, at each size and on both databases."""

import re
import tempfile
from pathlib import Path

from baserate.web import sessions
from benchmarks.harness import baserate, megabytes, seed_parser, serving, timed
from benchmarks.hub_season import write_hub
from benchmarks.seasons import BinarySeason, HubSeason, in_chunks, season
from tests.servers import ADMIN_TOKEN

SIZES = ["small", "usual", "sparse", "hub", "ten-times"]
# Each follows a resolution, so nothing comes from a cache.
READS = [
    "/leaderboard",
    "/leaderboards?by={tag}",
    "/scores?entrant={a}",
    "/history",
    "/sensitivity",
    "/diagnostics?entrant={a}",
    "/comparison?a={a}&b={b}",
    "/recalibration?entrant={a}",
    "/decision-value?entrant={a}&cost=1&loss=4",
    "/monitor?entrant={a}",
    "/forecasts?entrant={a}",
    "/events",
    "/entrants",
    "/resolutions",
]
PAGES = [
    "",
    "/field",
    "/entrant?entrant={a}",
    "/head-to-head?a={a}&b={b}",
    "/events",
    "/event?event={event}",
    "/desk",
]
PAIRED = {"forecasts": [{"probability": n / 1000} for n in range(1000)], "outcomes": [0, 1] * 500}
# The slowest of these is reported, since each touches one record or none.
SMALL_CALLS = [
    ("GET", "{url}/healthz", None),
    ("GET", "{url}/readyz", None),
    ("GET", "{url}/v1/rules", None),
    ("POST", "{url}/v1/incentive", {"rule": "brier", "belief": 0.7}),
    ("GET", "{url}/v1/tournaments", None),
    ("GET", "{url}/v1/tournaments/{id}", None),
    ("PATCH", "{url}/v1/tournaments/{id}", {"title": "Surveyed"}),
    ("POST", "/entrants", {"id": "new"}),
    ("GET", "/entrants/new", None),
    ("PATCH", "/entrants/new", {"name": "New"}),
    ("POST", "/tokens", {"role": "reader"}),
    ("GET", "/tokens", None),
    ("GET", "/tokens/{token}", None),
    ("DELETE", "/tokens/{token}", None),
    ("POST", "/events", [{"id": name, "kind": "binary"} for name in ("new", "next", "gone")]),
    ("GET", "/events/new", None),
    ("PATCH", "/events/new", {"title": "New"}),
    ("DELETE", "/events/gone", None),
    ("POST", "/forecasts", {"event": "new", "entrant": "new", "probability": 0.5}),
    ("POST", "/resolutions", {"event": "new", "outcome": True}),
    ("GET", "/standings", None),
    ("POST", "/series", {"id": "new", "step": "P1D", "horizon": 7}),
    ("GET", "/series", None),
    ("GET", "/series/new", None),
    ("PATCH", "/series/new", {"title": "New"}),
    ("POST", "/observations", {"series": "new", "time": "2026-01-31", "value": 1}),
    ("GET", "/observations", None),
]


class Survey:
    """Collects the figures of one server: milliseconds, unless their name says otherwise."""

    def __init__(self, server, client):
        self.server, self.client, self.figures = server, client, {}

    def note(self, name, figure):
        self.figures[name] = max(figure, self.figures.get(name, 0))

    def call(self, method, path, name=None, **body):
        seconds, reply = timed(lambda: self.client.request(method, path, **body))
        self.note(
            name or f"`{method} {path.removeprefix(self.server.url).split('?')[0]}`", 1000 * seconds
        )
        return reply.raise_for_status()

    def command(self, *words):
        self.ran(words[0], baserate(self.server, *words))

    def ran(self, name, ran):
        self.note(f"`baserate {name}`", 1000 * ran.seconds)
        self.note("MB: the largest command's peak", ran.megabytes)


def read_everything(survey, unfolding):
    client, (a, b) = survey.client, unfolding.entrants
    event = client.get("/events?limit=1").json()["items"][0]["id"]
    names = {"a": a, "b": b, "tag": unfolding.tag, "event": event}
    survey.call("GET", "/leaderboard", "the first board")
    for path in READS:
        unfolding.resolve_one()
        survey.call("GET", path.format(**names))
    client.cookies.set(sessions.COOKIE, ADMIN_TOKEN)
    for page in PAGES:
        unfolding.resolve_one()
        address = f"{survey.server.url}/tournaments/{client.id}{page.format(**names)}"
        survey.call("GET", address, f"the page `{page.split('?')[0] or '/'}`")
    if isinstance(unfolding, BinarySeason):
        survey.call("POST", f"/recalibration?entrant={a}", json={"probabilities": [0.3]})
    survey.call("POST", "/standings", json={"id": "final"})
    survey.call("GET", "/standings/final", "`GET /standings/{name}`")
    survey.command("leaderboard", client.id)


def write_everything(survey, scratch):
    client, url = survey.client, survey.server.url
    token = client.post("/tokens", json={"role": "reader"}).json()["id"]
    for method, path, body in SMALL_CALLS:
        address = path.format(url=url, id=client.id, token=token)
        survey.call(method, address, "the slowest call on one record", json=body)
    client.post("/entrants", json={"id": "gone"})
    survey.call("DELETE", "/entrants/gone", "`DELETE /entrants/{entrant}`")
    survey.call("POST", f"{url}/v1/score", json=PAIRED | {"rules": ["brier", "log"]})
    survey.call("POST", f"{url}/v1/diagnostics", json=PAIRED)
    survey.command("submit", client.id, "--event=next", "--entrant=new", "--probability=0.5")
    survey.command("resolve", client.id, "--event=next", "--outcome=yes")

    export = survey.call("GET", "/export").content
    survey.call("POST", f"{url}/v1/tournaments/restore?id=copy", content=in_chunks(export))
    survey.call("DELETE", f"{url}/v1/tournaments/copy", "`DELETE` the tournament")
    survey.command("export", client.id, scratch / "export.zip")
    survey.command("restore", "copy", scratch / "export.zip")
    survey.command("backup", scratch / "backup")
    survey.command("migrate")


def uncalled(server):
    """Name the API's operations that this server has not answered."""
    with server.client() as admin:
        paths, metrics = admin.get("/openapi.json").json()["paths"], admin.get("/metrics").text
    called = set(re.findall(r'method="(\w+)",route="([^"]+)"', metrics.replace(":path", "")))
    described = {(method.upper(), path) for path in paths for method in paths[path]}
    return described - called - {("GET", "/metrics")}


def survey_one(size, kind, seed, hub):
    with (
        serving(kind, max_forecasts=10**8) as server,
        server.tournament(public=True) as client,
        tempfile.TemporaryDirectory() as name,
    ):
        survey, scratch = Survey(server, client), Path(name)
        if size == "hub":
            unfolding = HubSeason(server, client, hub)
            survey.ran("import-hub", unfolding.load())
        else:
            unfolding = BinarySeason(client, season(size, seed), len(READS) + len(PAGES))
            survey.note("`POST /imports`", 1000 * timed(unfolding.load)[0])
        read_everything(survey, unfolding)
        survey.note("MB: the server's peak, importing and reading", megabytes(server, "VmHWM"))
        write_everything(survey, scratch)
        if size != "hub":
            (file := scratch / "season.csv").write_bytes(unfolding.csv)
            survey.command("import", "again", file)
            if kind == "sqlite":
                survey.command("score", file)
                survey.command("diagnose", file)
            assert not (missed := uncalled(server)), f"the survey lacks {missed}"
        survey.note("MB: the server's peak, with two more copies", megabytes(server, "VmHWM"))
        server.stop()
        survey.note("`baserate serve`, until it listens", 1000 * timed(server.start)[0])
        return survey.figures


def run(seed, sizes):
    """Print a table of milliseconds: SQLite / PostgreSQL."""
    cells = {}
    with tempfile.TemporaryDirectory() as hub:
        if "hub" in sizes:
            write_hub(Path(hub), seed, weeks_open=1)
        for size in sizes:
            for kind in ("sqlite", "postgresql"):
                for name, figure in survey_one(size, kind, seed, hub).items():
                    cells.setdefault(name, {}).setdefault(size, []).append(f"{figure:,.0f}")
    print(f"| ms: SQLite / PostgreSQL | {' | '.join(sizes)} |\n{'|---' * (1 + len(sizes))}|")
    for name, row in sorted(cells.items(), key=lambda item: item[0].startswith("MB")):
        print(f"| {name} | {' | '.join(' / '.join(row.get(size, '–')) for size in sizes)} |")


if __name__ == "__main__":
    parser = seed_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    run(**vars(parser.parse_args()))
