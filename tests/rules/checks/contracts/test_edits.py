import json

import pytest

from truefact_rules.checks.contracts import edits

CODE = "import os\nimport re\n\ndef total(a, b):\n    return add('x', a, b)\n"


@pytest.mark.parametrize(
    ("text", "original", "holds"),
    [
        (CODE, None, True),
        (CODE.replace("'", '"').replace("a, b)\n", "\n  a, b,\n)\n"), None, True),
        (CODE.replace("import os\nimport re", "import re\nimport os"), None, None),
        (CODE.replace("total", "sum"), CODE.replace("total", "sum"), False),
        (CODE[:-12], None, False),
        ("", None, False),
        ("stale", None, False),
        (None, None, False),
    ],
)
def test_a_written_file(text, original, holds):
    assert edits.write_finding("a.py", text, CODE, original).holds is holds


def test_an_empty_file_can_be_written():
    assert edits.write_finding("__init__.py", "", "").holds is True
    assert edits.write_finding("__init__.py", "stale", "").holds is False


@pytest.mark.parametrize(
    ("old", "new", "text", "holds"),
    [
        ("x = 1", "x = 2", "x = 2\n", True),
        ("x = 1", "x = 2", "x = 1\n", False),
        ("x = 1", "x = 2", "y\n", False),
        ("x = 1", "x = 2", "x = 1\nx = 2\n", None),
        ("a()", "a()\nb()", "a()\nb()\n", True),
        ("a()", "a()\nb()", "a()\n", False),
        ("a()", "a()\nb('x')", 'a()\nb("x")\n', True),
        ("a()\nb()", "a()", "a()\n", True),
        ("a()\nb()", "a()", "a()\nb()\n", False),
        ("debug()\n", "", "run()\n", True),
        ("debug()\n", "", "debug()\nrun()\n", False),
        ("", "new file", "new file", True),
        ("a\r\nb", "a\r\nc", "a\nc", True),
    ],
)
def test_an_edited_file(old, new, text, holds):
    assert edits.edit_finding("a.py", text, edits.Hunk(old, new)).holds is holds


def test_replacing_everywhere_must_leave_none():
    assert edits.edit_finding("a.py", "new old", edits.Hunk("old", "new"), everywhere=True).holds is False


@pytest.mark.parametrize(
    ("args", "holds"),
    [
        ({"cell_id": "a1", "new_source": "x = 1\ny = 2"}, True),
        ({"cell_id": "b2", "new_source": "x = 1\ny = 2"}, False),
        ({"cell_id": "a1", "new_source": "z", "edit_mode": "insert"}, True),
        ({"cell_id": "a1", "new_source": "", "edit_mode": "delete"}, False),
        ({"cell_id": "c3", "new_source": "", "edit_mode": "delete"}, True),
        ({"cell_id": "cell-0", "new_source": "", "edit_mode": "delete"}, None),
    ],
)
def test_an_edited_notebook(args, holds):
    notebook = {"cells": [{"id": "a1", "source": ["x = 1\n", "y = 2"]}, {"id": "b2", "source": "z"}]}
    assert edits.notebook_finding("n.ipynb", json.dumps(notebook), args).holds is holds


@pytest.mark.parametrize(
    ("hunk", "text", "holds"),
    [
        ("@@\n a\n-x = 10\n+x = 1", "a\nx = 1\n", True),
        ("@@\n a\n-x = 10\n+x = 1", "a\nx = 10\n", False),
        ("@@ def f():\n-x = 1\n+x = 2", "x = 1\ndef f():\n    x = 2\n", True),
        ("@@\n a\n+b", "a\nb\nc\na\n", None),
        ("@@\n a\n+b", "a\nc\n", False),
        ("@@\n a\n-b", "a\n", True),
        ("@@\n a\n-b", "a\nb\n", False),
        ("@@ def f():\n-log()", "log()\ndef f():\n", None),
        ("@@\n a\n+\n*** End of File", "a\n\n", True),
        ("@@\n a\n-b\n+  b", "a\n  b\n", True),
        ("@@\n a\n-b\n+  b", "a\nb\n", None),
        ("@@\n+last", "first\n", False),
    ],
)
def test_a_patched_file(hunk, text, holds):
    [patched] = edits.parse_patch(f"*** Begin Patch\n*** Update File: a.py\n{hunk}\n*** End Patch\n")
    assert edits.patched_finding(patched, text).holds is holds


def test_a_patch_gives_the_last_word_on_each_file():
    patch = "*** Delete File: a\n*** Add File: a\n+1\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y"
    assert edits.parse_patch(patch) == [
        edits.Patched("a", content="1\n"),
        edits.Patched("b"),
        edits.Patched("c", hunks=(edits.Hunk("x", "y"),)),
    ]
