"""The Banknote download, with scikit-learn's real client and a mock OpenML server."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fosmo.data import DataError, load_builtin

FEATURE_NAMES = ["V1", "V2", "V3", "V4"]
ARFF = "\n".join(
    [
        "@relation banknote",
        *(f"@attribute {name} numeric" for name in FEATURE_NAMES),
        "@attribute Class {1,2}",
        "@data",
    ]
    + [f"{row}.5,1,-2,0.25,{1 + row % 2}" for row in range(6)]
).encode()


class OpenMLHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault, body = self.server.fault, self.build_response_body()
        if fault == "refuses":
            return self.send_error(503)
        if fault == "hangs":
            return self.server.finished.wait()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(
            body[: len(body) // 2]
            if fault == f"cuts off {'the data' if body is ARFF else 'the description'}"
            else body
        )

    def build_response_body(self):
        if self.path.endswith(".arff"):
            return ARFF
        assert self.path.endswith("/1462")
        flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
        columns = [{"name": name, "data_type": "numeric", "is_target": "false"} for name in FEATURE_NAMES]
        columns.append(
            {"name": "Class", "data_type": "nominal", "is_target": "true", "nominal_value": ["1", "2"]}
        )
        description = {"id": "1462", "name": "banknote", "version": "1", "status": "active", "format": "ARFF"}
        description |= {"url": f"http://{self.headers['Host']}/banknote.arff", "description": ""}
        return json.dumps(
            {
                "data_set_description": description | {"md5_checksum": hashlib.md5(ARFF).hexdigest()},
                "data_features": {
                    "feature": [
                        column | flags | {"index": str(index)} for index, column in enumerate(columns)
                    ]
                },
                "data_qualities": {"quality": []},
            }
        ).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def openml(openml_at, monkeypatch, tmp_path):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), OpenMLHandler) as server:
        server.fault, server.finished = None, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        openml_at(server.server_port)
        yield server
        server.finished.set()
        server.shutdown()


def test_banknote_comes_from_openml(openml):
    banknote = load_builtin("banknote")
    assert list(banknote.features.variance) == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]
    assert list(banknote.labels) == ["1", "2"] * 3


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:A network error", "ignore:Invalid cache")
@pytest.mark.parametrize("fault", ["refuses", "cuts off the description", "cuts off the data", "hangs"])
def test_failed_download_suggests_an_upload_and_a_retry_succeeds(openml, monkeypatch, fault):
    openml.fault = fault
    with monkeypatch.context() as patch, pytest.raises(DataError, match="Upload UCI's Banknote"):
        patch.setattr("fosmo.data.catalog.DOWNLOAD_TIMEOUT_SECONDS", 1 if fault == "hangs" else 20)
        load_builtin("banknote")
    openml.fault = None
    assert len(load_builtin("banknote").labels) == 6
