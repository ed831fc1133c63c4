"""The example notebook runs on a real kernel."""

import nbformat
from nbclient import NotebookClient

from tests.servers import ROOT


def test_the_example_notebook_runs(demo_server, monkeypatch):
    monkeypatch.setenv("BASERATE_URL", demo_server.url)
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.data.get("text/html", "") for output in outputs if "data" in output]
    assert sum("<svg" in html for html in shown) == 5
    assert not any(output.get("name") == "stderr" for output in outputs)
