"""Use an installed `baserate` in the current folder: score a frame, migrate, serve and call it."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import polars as pl

import baserate

Path("app.py").write_text("raise SystemExit('A file of the user was imported.')")
assert Path(baserate.__file__).with_name("py.typed").is_file()
frame = pl.DataFrame({"event": ["a", "b"], "probability": [0.75, 0.5], "outcome": [1, 0]})
local = baserate.score(frame, as_entrant="ann")
assert local["ann"]["score"] == 0.15625 and "<table" in local._repr_html_()

command = Path(sys.executable).with_name("baserate")
subprocess.run([command, "migrate"], check=True)
with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]

server = subprocess.Popen([command, "serve", "--demo", "--port", str(port)])
try:
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
        for _ in range(600):
            try:
                client.get("/readyz").raise_for_status()
                break
            except httpx.TransportError:
                time.sleep(0.1)
        board = baserate.Client(str(client.base_url)).tournament("demo").leaderboard()
        assert board.rows[0]["entrant"] == "honest", board
        assert "demo" in client.get("/").raise_for_status().text
        client.get("/docs").raise_for_status()
finally:
    server.terminate()
    server.wait(60)
print("The installed wheel scores, migrates and serves.")
