"""Fetching the measurements and providing each assignment's file."""

import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from coursework.errors import CourseworkError
from coursework.pm25.dataset import derived, download, fetch, local, provide, remove_stand_in

NAME = "PRSA_Data_Wanshouxigong_20130301-20170228.csv"
MODELLED = ["PM2.5", "hour", "TEMP", "PRES", "DEWP", "RAIN", "wd", "WSPM"]
REAL_DATA = os.environ.get("COURSEWORK_DATA")


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("COURSEWORK_OFFLINE", "1")
    monkeypatch.delenv("COURSEWORK_DATA", raising=False)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    if not REAL_DATA:
        pytest.skip("needs the real measurements: set COURSEWORK_DATA")
    return fetch(tmp_path_factory.mktemp("real"), Path(REAL_DATA)).read_bytes()


@pytest.fixture
def server(monkeypatch):
    """A loopback mirror that sends `server.body`, or 404 while there is none."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mirror.requests += 1
            self.send_response(200 if mirror.body else 404)
            self.end_headers()
            self.wfile.write(mirror.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as mirror:
        mirror.body, mirror.requests = b"", 0
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        download_from(monkeypatch, mirror.server_port)
        yield mirror
        mirror.shutdown()


def download_from(monkeypatch, port):
    monkeypatch.setenv("COURSEWORK_DATA_URL", f"http://127.0.0.1:{port}/data.zip")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("COURSEWORK_OFFLINE")


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def inner_zip(station):
    return zipped({f"__MACOSX/._{NAME}": b"?", "PRSA/PRSA_Data_Dongsi.csv": b"?", f"PRSA/{NAME}": station})


def outer_zip(station):
    return zipped({"data.csv": b"Date,Open\n", "PRSA2017_Data_20130301-20170228.zip": inner_zip(station)})


def assignment(root, name, *files, about="The air at Wanshouxigong"):
    cells = [{"source": about}, *({"source": f"pd.read_csv('{file}')"} for file in files)]
    return saved(root / "source" / name / "master.ipynb", json.dumps({"cells": cells}).encode()).parent


def data_files(folder):
    return {path.name for path in folder.iterdir()} - {"master.ipynb"}


def table(content):
    return pd.read_csv(io.BytesIO(content))


FORMS = {
    "bom and crlf": lambda real: b"\xef\xbb\xbf" + real.replace(b"\n", b"\r\n"),
    "utf-16 tabs": lambda real: real.decode().replace(",", "\t").encode("utf-16"),
    "decimal commas": lambda real: table(real).to_csv(sep=";", decimal=",", index=False).encode(),
    "quoted, sorted, with index": lambda real: table(real).sort_values("TEMP").to_csv(quoting=1).encode(),
    "columns reversed": lambda real: table(real).iloc[:, ::-1].to_csv(index=False).encode(),
    "title and blank rows": lambda real: "Qualité de l'air\n\n".encode("cp1252") + real + b",,,\n\n",
    "inner zip": inner_zip,
    "outer zip": outer_zip,
}

FAULTS = {
    "wrong station.*Dongsi": lambda real: real.replace(b"Wanshouxigong", b"Dongsi"),
    "truncated: it has": lambda real: real[:100_000],
    "last row is incomplete": lambda real: real[:-5],
    "values that differ": lambda real: real.replace(b",NNW,", b",N,", 1),
    "lacks the columns TEMP": lambda real: real[:1000].replace(b"TEMP", b"T"),
    "not a readable zip": lambda real: inner_zip(real)[:-100],
    "no CSV file named after": lambda real: zipped({"data.csv": b"Date,Open\n"}),
    "no header": lambda real: b"",
    "limit of 20 MB": lambda real: zipped({NAME: bytes(21_000_000)}),
}


QUICK_FORMS = ("decimal commas", "inner zip", "outer zip")


@pytest.mark.parametrize(
    "form", [pytest.param(f, marks=[pytest.mark.slow] * (f not in QUICK_FORMS)) for f in FORMS]
)
def test_every_form_is_stored_alike(tmp_path, real, form):
    stored = fetch(tmp_path, saved(tmp_path / "copy", FORMS[form](real)))
    assert stored == tmp_path / "data" / NAME
    assert stored.read_bytes() == real


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_file_is_refused_and_the_good_copy_kept(tmp_path, real, cause):
    good = saved(tmp_path / "data" / NAME, real)
    with pytest.raises(CourseworkError, match=f"{cause}.*--from PATH"):
        fetch(tmp_path, saved(tmp_path / "copy", FAULTS[cause](real)))
    assert good.read_bytes() == real


def test_a_folder_is_searched_and_outranks_the_environment(tmp_path, real, monkeypatch):
    monkeypatch.setenv("COURSEWORK_DATA", str(tmp_path / "absent"))
    saved(tmp_path / "downloads" / "PRSA" / NAME, real)
    assert fetch(tmp_path, tmp_path / "downloads").read_bytes() == real


def test_a_damaged_stored_copy_is_reported(tmp_path, real):
    saved(tmp_path / "data" / NAME, real[:5000])
    with pytest.raises(CourseworkError, match="truncated"):
        fetch(tmp_path)


def test_the_download_happens_once(tmp_path, real, server, monkeypatch):
    server.body = outer_zip(real)
    monkeypatch.setattr(download, "ZIP_SHA256", hashlib.sha256(server.body).hexdigest())
    written = fetch(tmp_path).stat().st_mtime_ns
    assert fetch(tmp_path).read_bytes() == real
    assert (server.requests, fetch(tmp_path).stat().st_mtime_ns) == (1, written)


@pytest.mark.parametrize("size, cause", [(0, "HTTP 404"), (10, "checksum"), (5000, "limit")])
def test_a_failed_download_names_its_cause(tmp_path, server, monkeypatch, size, cause):
    monkeypatch.setattr(local, "SIZE_LIMIT", 1000)
    server.body = bytes(size)
    with pytest.raises(CourseworkError, match=f"{cause}.*--from PATH"):
        fetch(tmp_path)
    assert not (tmp_path / "data").exists()


def test_no_network_is_named(tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        download_from(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(CourseworkError, match="no network.*--from PATH"):
            fetch(tmp_path)


def test_offline_forbids_the_download(tmp_path, server, monkeypatch):
    monkeypatch.setenv("COURSEWORK_OFFLINE", "1")
    folder = assignment(tmp_path, "part1", "data.csv")
    with pytest.raises(CourseworkError, match="COURSEWORK_OFFLINE"):
        provide(tmp_path, [folder])
    assert (server.requests, data_files(folder)) == (0, set())


def test_a_bad_setting_is_never_covered_by_the_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEWORK_DATA", str(tmp_path / "absent"))
    with pytest.raises(CourseworkError, match="absent"):
        provide(tmp_path, [assignment(tmp_path, "part1", "data.csv")], stand_in=True)


def test_each_folder_gets_the_files_it_names(tmp_path, real):
    saved(tmp_path / "data" / NAME, real)
    names = ["data.csv", "pm25_train_data.csv", "other_data.csv"]
    folders = [assignment(tmp_path, str(number), name) for number, name in enumerate(names)]
    assert not provide(tmp_path, iter(folders))
    assert [data_files(folder) for folder in folders] == [{names[0]}, {names[1]}, set()]
    assert len(pd.read_csv(folders[0] / names[0]).dropna(subset=MODELLED)) == 34284
    lab = pd.read_csv(folders[1] / names[1], sep=";")
    assert lab.shape == (35064, 10)
    assert list(lab.dropna().corr()["PM2.5"][["CO", "NO2", "SO2"]].round(2)) == [0.81, 0.70, 0.51]


@pytest.mark.parametrize("about", ["Rainfall in Leeds", "The air at Wanshouxigong"])
def test_a_lecturers_own_data_is_never_touched(tmp_path, real, about):
    saved(tmp_path / "data" / NAME, real)
    own = saved(assignment(tmp_path, "mine", "data.csv", about=about) / "data.csv", b"Synthetic fibre,3\n")
    os.utime(own, (0, 0))
    assert not provide(tmp_path, [own.parent], stand_in=True)
    remove_stand_in([own.parent])
    assert (own.read_bytes(), own.stat().st_mtime) == (b"Synthetic fibre,3\n", 0)


def test_a_master_about_something_else_is_given_no_data(tmp_path):
    folder = assignment(tmp_path, "mine", "data.csv", about="Write data.csv, then read it back")
    assert not provide(tmp_path, [folder], stand_in=True)
    assert data_files(folder) == set()


def test_a_file_put_in_place_of_the_stand_in_is_kept_and_is_not_called_synthetic(tmp_path, real):
    folder = assignment(tmp_path, "part1", "data.csv")
    saved(folder / "SYNTHETIC.txt", b"0123  data.csv")
    saved(folder / "data.csv", b"measured")
    saved(tmp_path / "data" / NAME, real)
    assert not provide(tmp_path, [folder])
    assert (data_files(folder), (folder / "data.csv").read_bytes()) == ({"data.csv"}, b"measured")


def test_real_data_replaces_the_stand_in(tmp_path, real, monkeypatch):
    folder = assignment(tmp_path, "part1", "data.csv")
    assert provide(tmp_path, [folder], stand_in=True)
    monkeypatch.setenv("COURSEWORK_DATA", str(saved(tmp_path / "copy.csv", real)))
    assert not provide(tmp_path, [folder])
    assert data_files(folder) == {"data.csv"}
    assert (folder / "data.csv").read_bytes() == real


def test_the_stand_in_stays_without_a_download_or_a_heavy_import(tmp_path, server):
    folder = assignment(tmp_path, "part1", "data.csv")
    assert provide(tmp_path, [folder], stand_in=True)
    script = """
import pathlib, sys
from coursework.pm25.dataset import provide
assert provide(pathlib.Path(), [pathlib.Path("source/part1")])
assert not {"numpy", "pandas", "pooch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert server.requests == 1


def test_removing_the_stand_in_spares_other_files(tmp_path):
    folder = assignment(tmp_path, "both", "data.csv", "pm25_train_data.csv")
    saved(folder / "data.csv", b"measured")
    assert provide(tmp_path, [folder], stand_in=True)
    remove_stand_in([folder])
    assert data_files(folder) == {"data.csv"}
    assert (folder / "data.csv").read_bytes() == b"measured"


def test_a_run_killed_after_its_first_write_leaves_only_the_marker(tmp_path, monkeypatch):
    def write_and_die(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    monkeypatch.setattr(derived, "write_whole", write_and_die)
    folder = assignment(tmp_path, "part1", "data.csv")
    with pytest.raises(KeyboardInterrupt):
        provide(tmp_path, [folder], stand_in=True)
    assert data_files(folder) == {"SYNTHETIC.txt"}


@pytest.mark.slow
def test_the_stand_in_supports_both_assignments(tmp_path):
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import Lasso

    folder = assignment(tmp_path, "both", "data.csv", "pm25_train_data.csv")
    provide(tmp_path, [folder], stand_in=True)
    raw = pd.read_csv(folder / "data.csv", index_col="No")
    clean = raw[MODELLED].dropna()
    assert (raw.shape, len(clean), set(raw["station"])) == ((35064, 17), 34284, {"Synthetic"})
    assert len(raw.dropna()) < len(clean) < len(raw[MODELLED].drop(columns="wd").dropna())

    features = pd.get_dummies(clean, dtype=float)
    target = features.pop("PM2.5")
    train, test = slice(29141), slice(29141, None)
    assert all((clean["wd"][part].value_counts() > 100).sum() == 16 for part in (train, test))
    features = (features - features[train].mean()) / features[train].std()
    lasso, forest = (
        target[test] - model.fit(features[train], target[train]).predict(features[test])
        for model in (Lasso(0.1), RandomForestRegressor(20, max_features=8, max_samples=0.1, random_state=0))
    )
    assert np.sqrt(np.mean(forest**2)) < np.sqrt(np.mean(lasso**2)) < 0.9 * target[test].std()
    assert lasso.mean() > 10

    lab = pd.read_csv(folder / "pm25_train_data.csv", sep=";").dropna()
    assert list(lab.corr()["PM2.5"].abs().nlargest(4).index) == ["PM2.5", "CO", "NO2", "SO2"]
