import io
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import ucimlrepo.fetch

from tprd_cli.datasets import download, loading
from tprd_cli.datasets.catalogue import PAPER_SETS, Source, is_bundled, packaged

SERVO = packaged("data/servo.csv").read_text()
HANG = object()


class Uci(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = self.server.pages.get(self.path, 502)
        if answer is HANG:
            self.server.released.wait()
            return
        self.send_response(answer if isinstance(answer, int) else 200)
        self.end_headers()
        self.wfile.write(b"" if isinstance(answer, int) else answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def uci(monkeypatch):
    """A stand-in for UCI on loopback, which answers 502 to whatever it was not given."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Uci)
    server.pages, server.released = {}, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(ucimlrepo.fetch, "API_BASE_URL", f"{server.url}/api")
    monkeypatch.setattr(download, "ARCHIVES", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("TPRD_OFFLINE")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def serve_to_client(uci, name, text):
    metadata = {"name": name, "data_url": f"{uci.url}/data.csv", "variables": []}
    metadata |= {"additional_info": None, "intro_paper": None}
    answer = json.dumps({"status": 200, "data": metadata})
    uci.pages[f"/api?id={PAPER_SETS[name].id}"] = answer.encode()
    uci.pages["/data.csv"] = text.encode()


def serve_zip(uci, name, content):
    entry, archive = PAPER_SETS[name], io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(entry.file, content)
    uci.pages[f"/{entry.id}/{entry.archive}"] = archive.getvalue()


@pytest.fixture
def toy(monkeypatch):
    """A set that is not bundled, as its file's text."""
    checksums = {"x": 1 + 1.5 * 2 + 2 * 4, "y": 5 + 1.5 * 3 + 2 * 9}
    monkeypatch.setitem(PAPER_SETS, "toy", Source(1, "toy.zip", "toy.data", 3, (0, 1), checksums))
    return "1 5\n2 3\n4 9\n"


@pytest.mark.parametrize("name", list(filter(is_bundled, PAPER_SETS)))
def test_bundled_sets_load_offline(name):
    X, y = loading.load_arrays(name)
    assert X.shape == (PAPER_SETS[name].rows, len(PAPER_SETS[name].columns) - 1)
    assert np.isfinite(X).all() and y.std() > 0


def test_servo_letters_count_from_one():
    assert loading.load_frame("servo").iloc[1, :4].tolist() == [2, 4, 6, 5]  # B, D, 6, 5


def test_offline_the_error_says_which_file_goes_where(tprd):
    result = tprd("data", "fetch", "yacht")
    assert result.exit_code == 1
    for part in ("yacht_hydrodynamics.data", "yacht+hydrodynamics.zip", loading.data_folder()):
        assert str(part) in result.stderr


def test_the_real_client_fetches_a_set(uci, tprd):
    serve_to_client(uci, "servo", SERVO)
    assert tprd("data", "fetch", "servo").exit_code == 0
    kept = loading.read_copy("servo", loading.local_copy("servo"))
    assert np.array_equal(kept, loading.load_frame("servo"))


def test_white_wines_are_left_out(uci):
    red = loading.load_frame("wine")
    both = pd.concat([red.assign(color="red"), red.head(9).assign(color="white")])
    serve_to_client(uci, "wine", both.to_csv(index=False))
    assert np.allclose(loading.fetch("wine"), red)


def test_first_use_falls_back_to_the_zip_and_then_needs_no_server(uci, toy):
    serve_zip(uci, "toy", toy)
    assert loading.load_arrays("toy")[1].tolist() == [5, 3, 9]
    uci.pages.clear()
    assert loading.load_arrays("toy")[1].tolist() == [5, 3, 9]


@pytest.mark.parametrize("text", ["1 5\n2 3.1\n4 9\n", "2 3\n1 5\n4 9\n", "1 5\n2 3\n", "<html>"])
def test_other_values_are_refused_and_not_kept(uci, toy, text):
    serve_zip(uci, "toy", text)
    with pytest.raises(loading.UnavailableError, match=r"Take toy\.data from"):
        loading.load_arrays("toy")
    assert loading.local_copy("toy") is None


def test_one_altered_value_from_the_client_is_named(uci):
    serve_to_client(uci, "servo", SERVO.replace("0.5062525", "0.6062525", 1))
    with pytest.raises(loading.UnavailableError, match='"class" differ'):
        loading.fetch("servo")


def test_a_502_is_reported(uci):
    with pytest.raises(loading.UnavailableError, match="502"):
        loading.load_arrays("stock")


def test_a_server_that_hangs_is_given_up(uci, monkeypatch):
    monkeypatch.setattr(download, "DEADLINE_SECONDS", 0.2)
    uci.pages |= {"/api?id=247": HANG, "/247/istanbul+stock+exchange.zip": HANG}
    with pytest.raises(loading.UnavailableError, match="did not answer"):
        loading.load_arrays("stock")


def test_a_damaged_copy_is_named_and_left_alone(tprd):
    loading.data_folder().mkdir()
    path = loading.data_folder() / "yacht_hydrodynamics.data"
    path.write_text("1 2\n3 4\n")
    assert "is damaged" in tprd("data", "list").stdout
    with pytest.raises(loading.UnavailableError, match=r"yacht_hydrodynamics\.data is not UCI's"):
        loading.load_arrays("yacht")
    assert path.read_text() == "1 2\n3 4\n"


def test_import_takes_all_of_ucis_own_files(tprd, extra_data):
    assert tprd("data", "import", extra_data / "uci").stdout.count("checked") == 7
    assert "not downloaded" not in tprd("data", "list").stdout
    assert loading.load_frame("stock").columns[-1] == "EM"


def test_import_tells_the_two_o_ring_files_apart(tprd, extra_data, tmp_path):
    other = extra_data / "uci" / "o-ring-erosion-or-blowby.data"
    shutil.copy(other, tmp_path / "o-ring-erosion-only.data")
    result = tprd("data", "import", tmp_path)
    assert result.exit_code == 1 and "is not UCI's space set" in result.stderr


def test_import_from_a_folder_without_the_files_names_them(tprd, tmp_path):
    result = tprd("data", "import", tmp_path)
    assert result.exit_code == 1 and "data_akbilgic.xlsx" in result.stderr
