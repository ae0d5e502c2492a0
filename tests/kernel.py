"""A real Jupyter kernel, reached over Unix sockets."""

import os
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from html.parser import HTMLParser

import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

SECONDS = 120


class Cell:
    """What a notebook would be sent for one cell."""

    def __init__(self, messages):
        def contents(*kinds):
            return [message["content"] for message in messages if message["msg_type"] in kinds]

        self.printed = "".join(content["text"] for content in contents("stream"))
        self.displays = [content["data"] for content in contents("display_data", "update_display_data")]
        self.value = next((content["data"] for content in contents("execute_result")), {})
        self.error = "\n".join(line for content in contents("error") for line in content["traceback"])
        self.html = self.value.get("text/html", "")


class Page(HTMLParser):
    """A fragment of HTML as a browser would take it: its tags, its text, and the rows of its tables."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self.in_cell = set(), "", [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_cell = tag in ("td", "th")
        if tag == "tr":
            self.rows.append([])
        elif self.in_cell:
            self.rows[-1].append("")

    def handle_data(self, text):
        self.text += text
        if self.in_cell:
            self.rows[-1][-1] += text


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, source, *, fails=False, on_message=lambda message: None):
        messages = []

        def note(message):
            messages.append(message)
            on_message(message)

        source = textwrap.dedent(source).lstrip("\n")
        self.client.execute_interactive(source, output_hook=note, timeout=SECONDS, stop_on_error=False)
        cell = Cell(messages)
        assert bool(cell.error) == fails, cell.error
        return cell


@contextmanager
def started(folder):
    manager = KernelManager(transport="ipc", ip=f"{folder}/socket", connection_file=f"{folder}/connection.json")
    manager._kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])
    # ipykernel behaves differently if it sees that pytest is running.
    env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    manager.start_kernel(cwd=folder, env={**env, "IPYTHONDIR": folder})
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(SECONDS)
        yield Notebook(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def notebook():
    """A kernel in an empty folder, in which `mf` has been imported."""
    # Not under tmp_path: the path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder, started(folder) as notebook:
        notebook.run("import mapfold as mf")
        yield notebook
