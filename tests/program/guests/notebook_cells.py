"""Has a real kernel run the example notebook, with cells of our own around it."""

from pathlib import Path

import load
import nbformat
from nbclient import NotebookClient

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/notebook.ipynb"
BEFORE = "import load; load.use(2048, 40)"
AFTER = {
    "live": "%%warptop -d 0.1 -o cell.jsonl.gz\nload.use(4096, 80)\n"
    "load.until(load.SCENE.with_name('drawn').exists)\nanswer = 6 * 7\nanswer",
    "kept": "answer, warptop.load('cell.jsonl.gz').summary().gpu_memory_peak_bytes >> 20",
    "failing": "%%warptop\nraise KeyError('mine')",
    "misused": "%%warptop -o cell.jsonl.gz\nprint('ran')",
}


class Watcher(NotebookClient):
    """The live cell ends only once its plot has shown what it is doing."""

    def process_message(self, msg, cell, cell_index):
        page = msg["content"].get("data", {}).get("text/html", "")
        if "Measuring" in page and "GPU memory, latest 4.0 GiB" in page:
            load.SCENE.with_name("drawn").write_text(page)
        return super().process_message(msg, cell, cell_index)


notebook = nbformat.read(EXAMPLE, as_version=4)
notebook.cells.insert(0, nbformat.v4.new_code_cell(BEFORE))
notebook.cells += [nbformat.v4.new_code_cell(source, id=name) for name, source in AFTER.items()]
Watcher(notebook, allow_errors=True, timeout=200, startup_timeout=200).execute()
load.save(**{cell.id: cell.get("outputs") for cell in notebook.cells})
