import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mlrules
from mlrules.datasets import catalog
from mlrules.reading.loading import load_named
from tests.support import FIXTURES, require, write

FILES = {name: (FIXTURES / "cases" / "arff-bom" / name).read_bytes() for name in ("data.arff", "data.xml")}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A catalog entry `toy` on a local server, and an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            content = FILES[self.path[1:]]
            fault = httpd.passing_faults.pop(0) if httpd.passing_faults else httpd.fault
            self.send_response({"absent": 404, "busy": 503}.get(fault, 200))
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write({"cut": content[:20], "altered": content[::-1]}.get(fault, content))

        def log_message(self, *arguments):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.fault, httpd.requests, httpd.cache = None, [], tmp_path / "cache" / "mlrules" / "datasets" / "toy"
    httpd.passing_faults = []
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    xml = FILES["data.xml"]
    digests = {
        "data.arff": "sha256:" + hashlib.sha256(FILES["data.arff"]).hexdigest(),
        "data.xml": "git:" + hashlib.sha1(b"blob %d\0%s" % (len(xml), xml)).hexdigest(),
    }
    url = f"http://127.0.0.1:{httpd.server_port}"
    monkeypatch.setitem(
        catalog.CATALOG, "toy", catalog.Entry("", "", url, ("data.arff",), {"xml": "data.xml"}, digests)
    )
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield httpd
    httpd.shutdown()
    httpd.server_close()


def test_data_is_downloaded_once_and_again_if_damaged(server, cli):
    assert "Downloading data.arff" in cli("datasets", "fetch", "toy").stderr
    assert len(mlrules.load("toy")) == 5
    assert server.requests == ["/data.arff", "/data.xml"]
    (server.cache / "data.arff").write_text("damaged")
    assert len(mlrules.load("toy")) == 5


@pytest.mark.parametrize("fault", ["cut", "altered", "absent", "offline"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, fault):
    server.fault = fault
    if fault == "offline":
        server.shutdown()
        server.server_close()
    with pytest.raises(mlrules.InputError) as error:
        mlrules.load("toy")
    assert f"{server.server_port}/data.xml" in str(error.value)
    assert str(server.cache) in str(error.value)
    assert not list(server.cache.iterdir())


@pytest.mark.parametrize("fault", ["cut", "altered", "busy"])
def test_a_download_is_tried_three_times(server, fault):
    server.passing_faults = [fault] * 3
    with pytest.raises(mlrules.InputError, match="download failed"):
        mlrules.load("toy")
    server.passing_faults = [fault] * 2
    assert len(mlrules.load("toy")) == 5
    assert server.requests == ["/data.arff"] * 6 + ["/data.xml"]


def test_a_data_folder_comes_first_and_is_verified(server, tmp_path):
    (tmp_path / "toy").mkdir()
    for name, content in FILES.items():
        (tmp_path / "toy" / name).write_bytes(content)
    assert len(mlrules.load("toy", data_dir=tmp_path)) == 5
    (tmp_path / "toy" / "data.arff").write_bytes(FILES["data.arff"] + b"1,mail,0,0,0")
    with pytest.raises(mlrules.InputError, match="digest"):
        mlrules.load("toy", data_dir=tmp_path)
    assert not server.requests


def test_medical_trains_on_its_larger_file():
    require("medical")
    assert load_named("medical", given_split=True).n_train == 645


def test_a_run_goes_on_without_an_optional_data_set(server, cli):
    server.fault = "absent"
    config = "datasets: [planted, {name: toy, optional: true}]\nlearners: baseline"
    assert "Going on without toy" in cli("run", write("c.yaml", config), "--jobs", 1).stderr
    assert "left out of the ranks: toy" in cli("report", "results").stdout
    cli("run", write("c.yaml", config.replace("true", "false")), status=2)


def test_a_funcat_set_has_its_hierarchy_and_trains_on_two_of_its_files():
    require("eisen-fun")
    data = load_named("eisen-fun", given_split=True)
    assert (data.X.shape, len(data.label_names), data.n_train) == ((1058 + 529 + 837, 79), 461, 1058 + 529)
    assert data.parents == {label: label.rpartition("/")[0] for label in data.label_names if "/" in label}


def test_each_species_of_the_taxonomy_comes_with_its_genus():
    data = mlrules.load("demo-taxonomy")
    _, labels = data.to_frames()
    assert len(data.parents) == 9
    assert all((labels[species] <= labels[genus]).all() for species, genus in data.parents.items())
