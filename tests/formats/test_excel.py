"""What is written for a spreadsheet."""

from decimal import Decimal

import openpyxl
import pytest

import mapfold as mf
from mapfold.formats.output import excel


def cells(pairs):
    mf.Job().run(mf.Items(pairs), "a.xlsx", overwrite=True)
    return [[(cell.value, cell.data_type) for cell in row] for row in openpyxl.load_workbook("a.xlsx").active][1:]


def test_text_stays_text(sh):
    texts = ["=1+1", "007", "悟空", "http://example.com", " a ", "{=A1}", "<r><t>x</t></r>", "<r>&</r>", "1/2"]
    assert cells([(text, 1) for text in texts]) == [[(text, "s"), (1, "n")] for text in texts]


def test_numbers_are_numbers_unless_excel_would_round_them(sh):
    rows = cells([(2.5, Decimal("0.30")), (10**15 + 1, float("inf"))])
    assert rows == [[(2.5, "n"), (0.3, "n")], [("1000000000000001", "s"), ("inf", "s")]]


def test_what_a_sheet_cannot_hold_is_refused(sh, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 3)
    for pairs, message in ([("a", 1)] * 3, "holds 2 rows"), ([("a" * 32_768, 1)], "32,767 characters"):
        with pytest.raises(mf.OutputError, match=message):
            mf.Job().run(mf.Items(pairs), "a.xlsx", engine=mf.Inline())
    assert not list(sh.folder.iterdir())


def test_only_a_built_ins_csv_has_a_bom(sh):
    mf.jobs.words().run(sh.write("a.txt", "悟空"), "words.csv")
    mf.Job().run(mf.Items([("悟空", 1)]), "own.csv")
    assert (sh.read("words.csv"), sh.read("own.csv")) == ("\ufeffword,count\n悟空,1\n", "key,value\n悟空,1\n")
