from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

NESTED = """
from concurrent.futures import ThreadPoolExecutor
from geon_lab.networks.training import progress

def work(label):
    with progress(label, 2) as advance:
        advance()

with progress("outer", 3), ThreadPoolExecutor(2) as pool:
    list(pool.map(work, ["inner"] * 3))
work("later")
"""


def test_a_live_kernel_shows_one_bar_at_a_time_and_clears_it(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    notebook = NotebookClient(new_notebook(cells=[new_code_cell(NESTED)]), timeout=120).execute()
    outputs = notebook.cells[0].outputs
    text = "".join(output.text for output in outputs)
    assert {output.name for output in outputs} == {"stdout"}
    assert "outer" in text and "later" in text and "inner" not in text
    assert "\n" not in text and text.endswith(" \r")
