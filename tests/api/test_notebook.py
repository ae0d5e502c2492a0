"""Jobs defined in the cells of a real Jupyter kernel."""

import kernel
import pytest

notebook = kernel.notebook


def test_a_result_shows_its_first_rows(notebook):
    cell = notebook.run("""
        from dataclasses import dataclass

        @dataclass
        class Size:
            letters: int
            upper: str

        class Sizes(mf.Mapper):
            def map(self, year, word):
                self.counters["seen"] += 1
                yield year, Size(len(word), word.upper())

        result = mf.Job(Sizes()).run(mf.Items((2000 + n, "ab") for n in range(1500)))
        result
    """)
    page = kernel.Page(cell.html)
    assert page.rows == [["key", "letters", "upper"], *([str(2000 + n), "2", "AB"] for n in range(20))]
    assert "the first 20 of 1,500 rows" in page.text and "counter seen: 1,500" in page.text
    assert notebook.run("result.close(); result").value == {"text/plain": "<mapfold.Result of 1,500 pairs>"}


def test_progress_shows_unasked_and_is_then_cleared(notebook):
    notebook.run("""
        import time
        slow = mf.Job(lambda key, value: time.sleep(0.2))
        items = mf.Items(enumerate("abc"))
    """)
    *frames, last = notebook.run("slow.run(items, engine=mf.Inline(split_size=1));").displays
    assert "<progress" in frames[0]["text/html"] and frames[0]["text/plain"].startswith("map · ")
    assert last["text/html"] == ""
    assert notebook.run("slow.run(items, engine=mf.Inline(), progress=lambda *_: None);").displays == []


def test_what_workers_print_reaches_the_cell_whole(notebook):
    cell = notebook.run("""
        mf.Job(lambda key, name: print(name * 700)).run(mf.Items({1: "悟空", 2: "八戒"}), engine=mf.Local(1));
    """)
    assert cell.printed.splitlines() == ["悟空" * 700, "八戒" * 700]


@pytest.mark.parametrize("engine", ["Local", "Inline"])
def test_an_error_shows_the_cells_code_and_none_of_mapfolds(notebook, engine):
    notebook.run("""
        def invert(key, number):
            yield key, 1 / number
    """)
    error = notebook.run(f"mf.Job(invert).run(mf.Items({{'a': 0}}), engine=mf.{engine}())", fails=True).error
    assert "mf.Job(invert).run(" in error and "the mapper invert (Cell In[" in error
    assert "], line 2, in invert\n    yield key, 1 / number\n" in error and error.count("1 / number") == 1
    assert "ZeroDivisionError" in error and ".py" not in error


def test_a_wrong_job_is_refused_in_brief(notebook):
    _, call, message = notebook.run("mf.Job(None, mf.Sum)", fails=True).error.split("\n")
    assert call.strip() == "mf.Job(None, mf.Sum)" and "write Sum()" in message


def test_an_interrupt_stops_the_workers_and_spares_the_kernel(notebook):
    def interrupt(message):
        if message["msg_type"] == "stream":
            notebook.manager.interrupt_kernel()

    source = """
        import os, time

        def stall(key, value):
            print(f"{os.getpid()}\\n", end="")
            time.sleep(600)

        mf.Job(stall).run(mf.Items({1: 1}))
    """
    cell = notebook.run(source, fails=True, on_message=interrupt)
    assert "KeyboardInterrupt" in cell.error
    assert "ProcessLookupError" in notebook.run(f"os.kill({int(cell.printed)}, 0)", fails=True).error
