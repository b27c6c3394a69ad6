"""Label tables as people save them, and tables as spreadsheets open them."""

import csv
import os
import signal
import stat
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_gaze.errors import InputError
from ambient_gaze.files.label_table import read_labels
from ambient_gaze.files.outputs import csv_line, whole_file
from ambient_gaze.files.schedule import Schedule
from ambient_gaze.limits import MAX_TABLE_ROWS, LimitError

EXPECTED = [(10, "click", [648.5, 20.0]), (20, "dot", [1200.25, 7.0])]


def played(folder, content):
    """Each label's frame, kind and point, with a camera at 30 Hz."""
    (folder / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    table, stamps_ns = read_labels(folder / "labels.csv"), [10**9 + index * 10**9 // 30 for index in range(30)]
    labels = [label for index, stamp_ns in enumerate(stamps_ns) for label in table.due(index, stamp_ns)]
    return [(stamps_ns.index(label.stamp_ns), label.kind, label.point.tolist()) for label in labels]


@pytest.mark.parametrize(
    "content",
    [
        "frame,x,y,kind\n10,648.5,20,click\n20,1200.25,7,dot\n",
        "\ufeffFrame;X;Y;Kind\r\n10;648,5;20;Click\r\n;;;\r\n20;1.200,25;7;DOT\r\n",
        'Session 3, "Ada"\n\nframe,x,y,kind,,\n10,"648,5",20,,,\n\n20,"1200,25",7,dot,,',
        "sep=;\nkind;note;y;x;frame\ndot;;7;1200.25;20.0\nclick;a, b;20;648.5;10\n",
        "Time (s)\tx (px)\ty (px)\ttype\r0.333\t648.5\t20\tclick\r0.67\t1,200.25\t7\tdot\r",
        "frame, x, y, kind, note\n10, 648.5, 20, click, café\n20, 1200.25, 7, dot\n".encode("cp1252"),
        "frame,x,y,kind\n# warming up\n5,,,click\n10,648.5,20\n20,1200.25,7,dot\n",
    ],
)
def test_a_table_means_the_same_however_it_was_saved(tmp_path, content):
    assert played(tmp_path, content) == EXPECTED


def test_targets_have_three_coordinates(tmp_path):
    content = "frame,x,y,z,kind\n1,0.1,-0.2,0.3,\n2,5,6,,dot\n"
    assert played(tmp_path, content) == [(1, "target", [0.1, -0.2, 0.3]), (2, "dot", [5, 6])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("frame,x,y\n10,648,5,20,5\n", "line 2: more cells"),
        ("frame;x;y\n10;1.234;20\n", "line 2: 1.234 may be a fraction or thousands"),
        ("title\nframe,x,y\n10,left,20\n", "line 3: x is 'left'"),
        ("frame,x,y\n#REF!,1,2\n", "line 2: frame is '#REF!'"),
        ("frame,x,y\n1.5,1,2\n", "whole number"),
        ("frame,x,y,kind\n1,1,2,tap\n", "kind is 'tap'"),
        ("frame,x,y,kind\n1,1,2,target\n", "needs x, y and z"),
        ("frame,x\n1,1\n", "no column y"),
        ("10,648,20\n", "no header"),
        ("frame,x,y\n1,1,2\n".encode("utf-16"), "UTF-8"),
        ("frame,x,y\n1,0.25,0.5\n2,0.75,1\n", "give pixels, and not fractions"),
        ("frame,x,y,kind\n1,0.12,0.2,dot\n2,1.4,0.7,dot\n", "give pixels"),
        ("frame,x,y\n1,0,0\n2,1,0\n3,0,1\n4,1,1\n5,0.5,0.5\n", "give pixels"),
        ("frame,x,y,z\n1,200,-50,100\n", "give metres"),
        ("frame,x,y,z\n1,640,360,1\n", "`kind`"),
        ("frame,x,y,z\n1,0.25,0.5,0\n", "may be targets in metres or points on the screen.*`kind`"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        played(tmp_path, content)


def test_a_z_of_zero_makes_no_target_of_a_click_and_no_click_of_a_target(tmp_path):
    assert played(tmp_path, "frame,x,y,z\n1,648.5,20,0.0\n2,0,3,0\n3,7,9,0\n")[0] == (1, "click", [648.5, 20])
    assert played(tmp_path, "frame,x,y,z\n1,-0.2,0.1,0\n2,0,0,0\n")[0] == (1, "target", [-0.2, 0.1, 0])
    assert played(tmp_path, "frame,x,y,z\n1,0,0,0\n") == [(1, "target", [0, 0, 0])]


@pytest.mark.parametrize("filling", [b"\n", b"\r", b","])
def test_a_table_of_nothing_is_refused_before_it_is_split(tmp_path, filling):
    (tmp_path / "labels.csv").write_bytes(b"frame,x,y" + filling * 20_000_000)
    tracemalloc.start()
    with pytest.raises(LimitError, match="over the limit"):
        read_labels(tmp_path / "labels.csv")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100e6


def test_a_table_over_the_limit_is_refused(tmp_path):
    with pytest.raises(LimitError, match="rows"):
        played(tmp_path, "frame,x,y\n" + "1,1,1\n" * (MAX_TABLE_ROWS + 100))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text('0123456789,;.-e"\n\r\t #dot', max_size=40))
def test_any_rows_give_finite_labels_or_a_one_line_error(tmp_path_factory, rows):
    try:
        assert all(
            np.isfinite(point).all() for *_, point in played(tmp_path_factory.getbasetemp(), f"frame,x,y\n{rows}")
        )
    except InputError as error:
        assert "\n" not in str(error)


def test_dense_truth_gives_each_frame_its_nearest_row():
    schedule = Schedule(np.array([0.0, 0.09, 0.101, 0.12, 5.0]), by_frame=False)
    assert schedule.row_of_each_frame(10**9 + np.arange(3) * 10**8).tolist() == [0, 2, -1]


@pytest.mark.parametrize("name", ["=1+1", " @SUM(A1)", "-2", 'a,"b"\n=c', "x;=1"])
def test_text_is_never_a_formula(name):
    line = csv_line([name, -2.5, float("nan")])
    cell, *numbers = next(csv.reader([line]))
    assert (cell.replace("'", ""), numbers) == (name, ["-2.5", ""])
    assert not any(part.strip().startswith(tuple("=+-@")) for part in cell.replace("\n", ";").split(";"))


def test_an_output_appears_whole_or_not_at_all(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_output_keeps_its_mode_and_its_owner(tmp_path, mode):
    (path := tmp_path / "out.csv").write_text("earlier")
    path.chmod(mode)
    if os.getuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    with whole_file(path) as file:
        file.write("later")
    after = path.stat()
    assert (path.read_text(), stat.S_IMODE(after.st_mode)) == ("later", mode)
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)


def test_a_killed_writer_leaves_no_draft(tmp_path):
    script = """
import os
from ambient_gaze.files.outputs import whole_file
with whole_file("out.csv") as file:
    print("half", file=file, flush=True)
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())
