import gzip
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyopt.core.errors import InputError
from hyopt.problems.classic.formats import numbers
from hyopt.problems.classic.formats.gset import read_gset
from hyopt.problems.classic.formats.orlib import read_qubo
from hyopt.problems.classic.formats.qaplib import read_qap
from hyopt.problems.classic.formats.taillard import read_flowshop
from hyopt.problems.classic.formats.tsplib import read_tsplib

POINTS = "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0.5\n3 -2 7\n2 3e1 4\n"
MATRIX = "DIMENSION : {}\nEDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : {}\nEDGE_WEIGHT_SECTION\n{}\n"
SHOP = "number of jobs, number of machines :\n3 2 99 20 10\nprocessing times :\n1 2 3\n4 5 6\n"
SAMPLES = {
    "gset": (read_gset, "3 2\n1 2 1.5\n3 2 -1\n", [3, [[0, 1], [2, 1]], [1.5, -1]]),
    "qubo": (read_qubo, "2\n2 2\n1 1 -3\n1 2 4\n3 1\n2 3 5\n", [2, [[0, 0], [0, 1]], [-3, 4]]),
    "qap": (read_qap, "2\n\n0 1\n2 0\n\n5 3\n4 0\n", [[[0, 1], [2, 0]], [[5, 3], [4, 0]]]),
    "shop": (read_flowshop, SHOP, [[1, 2, 3], [4, 5, 6]]),
    "points": (read_tsplib, POINTS, [[[0, 0.5], [30, 4], [-2, 7]], "EUC_2D"]),
    "matrix": (read_tsplib, MATRIX.format(2, "FULL_MATRIX", "9999 1\n2\n9999"), [[0, 1], [2, 0]]),
}
SAVED = {
    "clean": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "spreadsheet": lambda text: text.replace(" ", ",").replace("\n", ",,\n"),
    "semicolons": lambda text: text.replace(" ", ";"),
    "empty rows": lambda text: "\n" + text.replace("\n", " \n\n  "),
    "no last newline": str.strip,
    "title": lambda text: "Größe 3, exported 2020\n# a note\n" + text,
    "lower case": str.lower,
    "upper case": str.upper,
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "sample.txt"

    def read(reader, text, *arguments):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [np.asarray(part).tolist() for part in reader(path, *arguments)]

    return read


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", SAMPLES)
def test_files_read_the_same_however_they_were_saved(read, kind, saved):
    reader, text, expected = SAMPLES[kind]
    assert read(reader, SAVED[saved](text)) == expected


def test_gzip_is_read_and_a_cut_archive_refused(tmp_path):
    path, packed = tmp_path / "graph.gz", gzip.compress(SAMPLES["gset"][1].encode())
    path.write_bytes(packed)
    assert read_gset(path)[2].tolist() == [1.5, -1]
    path.write_bytes(packed[:-10])
    with pytest.raises(InputError, match=r"graph\.gz.*ended before"):
        read_gset(path)


def test_instances_count_from_one(read):
    assert read(read_qubo, SAMPLES["qubo"][1], 2) == [3, [[1, 2]], [5]]
    assert read(read_flowshop, SHOP + "2 1\n7 8\n", 2) == [[7, 8]]
    for instance in (0, 3):
        with pytest.raises(InputError, match="from 1 to 2"):
            read(read_flowshop, SHOP * 2, instance)


@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
def test_every_triangle_gives_the_full_matrix(read, side, diagonal, order):
    matrix = np.triu(np.arange(25).reshape(5, 5), 1)
    matrix += matrix.T
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(5) for b in range(5)]
    *most, last = (
        str(matrix[i, j]) for i, j in cells if (diagonal if i == j else (i < j) == (side == "UPPER"))
    )
    text = MATRIX.format(5, f"{side}_{diagonal}{order}", f"{' '.join(most)}\n{last}\nEOF")
    assert read(read_tsplib, text) == matrix.tolist()


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_tsplib, POINTS.replace("EUC_2D", "XRAY1"), "EDGE_WEIGHT_TYPE 'XRAY1' is not supported"),
        (read_tsplib, POINTS.replace("TSP", "CVRP"), "TYPE 'CVRP'"),
        (read_tsplib, POINTS + "FIXED_EDGES_SECTION\n1 2\n-1\n", "FIXED_EDGES_SECTION"),
        (read_tsplib, POINTS.replace("0.5", "0,5"), "line 5 has 4 numbers"),
        (read_tsplib, POINTS.replace("3 -2", "2 -2"), "no city 3"),
        (read_tsplib, POINTS + "EOF\n" + POINTS, "line 9 has a second TYPE"),
        (read_tsplib, MATRIX.format(3, "UPPER_ROW", "0 1 2 0 3 0"), "more numbers follow"),
        (read_gset, "3 2\n0 1 1\n1 2 1\n", "line 2 has the index 0"),
        (read_gset, "3 2\n1 2 1\n\n1 3 nan\n", "line 4 has 'nan'"),
        (read_gset, "3 2\n1 2 1\n", "1 of its 2 edges"),
        (read_gset, "3 0".encode("utf-16"), "not UTF-8"),
        (read_qubo, "1\n2 2\n1 2 3\n2 1 3\n", "pair 1 2 twice"),
        (read_qubo, "2 1\n1 2 3\n", "number of instances"),
        (read_qap, "3 17\n2 1 3\n", "a solution"),
        (read_qap, "2\n" + "1 2 3 4\n" * 3, "third matrix"),
        (read_flowshop, "3 2\n1 4\n2 5\n3 6\n", "one machine's time for each job"),
        (read_flowshop, "2 1\n1 -4\n", "negative"),
        (read_flowshop, "3 2\n0 5 1 7\n1 2 0 9\n0 4 1 1\n", "job shop"),
        (read_tsplib, POINTS + "FIXED_EDGES :\n1 2\n-1\n", "FIXED_EDGES is not supported"),
        (read_tsplib, POINTS + "DEPOT\n1\n-1\n", "DEPOT is not supported"),
    ],
)
def test_what_would_be_misread_is_refused_by_name(read, reader, text, cause):
    with pytest.raises(InputError, match=rf"sample\.txt.*{cause}"):
        read(reader, text)


def test_lines_are_counted_across_chunks_and_limits_hold(read, monkeypatch):
    with pytest.raises(InputError, match="line 200002 has 'x'"):
        read(read_gset, "99 200001\n" + "10 20 30\n" * 200_000 + "1 2 x\n")
    for limit in ("MAX_NUMBERS", "MAX_CHARACTERS"):
        monkeypatch.setattr(numbers, limit, 5)
        with pytest.raises(InputError, match=f"limit of 5 {limit[4:].lower()}"):
            read(read_gset, SAMPLES["gset"][1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_absurd_headers_are_refused_within_two_gigabytes(tmp_path):
    headers = {
        "gset.read_gset": "1000000000 1\n1 2 1",
        "orlib.read_qubo": "1\n1000000000 1\n1 2 1",
        "qaplib.read_qap": "1000000000\n1",
        "taillard.read_flowshop": "1000000000 5\n1",
        "tsplib.read_tsplib": MATRIX.format(10**9, "UPPER_ROW", "1"),
    }
    script = f"""
import pathlib, pkgutil, resource, numpy
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for reader, text in {headers}.items():
    path = pathlib.Path({str(tmp_path / "huge")!r})
    path.write_text(text)
    try:
        pkgutil.resolve_name("hyopt.problems.classic.formats." + reader)(path)
    except ValueError as error:
        print(error)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert output.stdout.count("claims 1,000,000,000") == len(headers)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(list(SAMPLES)), st.integers(0, 120), st.integers(0, 4), st.binary(max_size=3))
def test_damage_never_escapes_as_another_error(read, kind, place, removed, inserted):
    reader, text, _ = SAMPLES[kind]
    place %= len(text)
    try:
        read(reader, text.encode()[:place] + inserted + text.encode()[place + removed :])
    except InputError as error:
        assert "sample.txt" in str(error)


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_file_cut_before_its_last_number_is_refused(read, kind):
    reader, text, _ = SAMPLES[kind]
    for end in range(len(text.rstrip().rstrip("-0123456789"))):
        with pytest.raises(InputError):
            read(reader, text[:end])


def test_published_instances_give_their_published_values(data):
    for name, length in {"bays29": 2020, "bayg29": 1610, "gr24": 1272}.items():
        listed = (data / f"tsplib/{name}.opt.tour").read_text().split("TOUR_SECTION")[1].split("-1")[0]
        tour = np.array(listed.split(), int) - 1
        assert read_tsplib(data / f"tsplib/{name}.tsp")[tour, np.roll(tour, 1)].sum() == length
    for path in data.glob("tsplib/*tsp"):
        cities = read_tsplib(path)
        count = len(getattr(cities, "points", cities))
        assert count == int("".join(filter(str.isdigit, path.stem))) + path.stem.startswith("ftv")
    first, second = read_qap(data / "qaplib/bur26a.dat")
    _, cost, *places = map(int, (data / "qaplib/bur26a.sln").read_text().split())
    order = np.array(places) - 1
    assert (first * second[np.ix_(order, order)]).sum() == cost
    assert read_flowshop(data / "flowshop/tai100_20.txt", 10).shape == (20, 100)
    assert read_qubo(data / "maxcut/bqp1000.gz", 10)[0] == 1000
    assert read_gset(data / "maxcut/G11.txt")[1].shape == (1600, 2)


@pytest.mark.parametrize(
    ("text", "instance", "times"),
    [
        ("3 2\n0 5 1 7\n0 2 1 9\n0 4 1 1\n", 1, [[5, 2, 4], [7, 9, 1]]),
        ("4 2\n1 5 2 7\n1 2 2 9\n1 4 2 1\n1 3 2 3\n", 1, [[5, 2, 4, 3], [7, 9, 1, 3]]),
        ("4 2\n1 5 2 7\n1 2 2 9\n", 1, [[1, 5, 2, 7], [1, 2, 2, 9]]),
        (
            "".join(f"++++++\ninstance a{n}\n++++++\nA 1x2 shop\n1 2\n0 {n} 1 7\n" for n in (3, 4)),
            2,
            [[4], [7]],
        ),
    ],
)
def test_a_flow_shop_of_machine_and_time_pairs(tmp_path, text, instance, times):
    (path := tmp_path / "shop.txt").write_text(text)
    assert read_flowshop(path, instance).tolist() == times
