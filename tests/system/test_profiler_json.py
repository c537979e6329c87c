"""The spellings of PyTorch profiler JSON."""

import gzip
import json

import pytest
from harness import analyze
from profiler_json import document, event, starved_events, write

TEXT = json.dumps(document(starved_events()))


def test_figures(tmp_path):
    findings = analyze(write(tmp_path / "trace.json", starved_events()))
    (device,) = findings["devices"]
    assert (findings["verdict"], device["name"], device["rank"]) == (
        ("input-starved", "Some GPU", None)
    )
    assert (device["span_ns"], device["busy_ns"]) == (193_000_000, 60_000_000)
    assert device["ledger_ns"]["input"] == 19 * 6_990_000
    assert device["launches"]["latency"]["p50_ns"] == 10_000


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(gzip.compress(TEXT.encode()), id="gzip"),
        pytest.param(b"\xef\xbb\xbf" + TEXT.encode(), id="byte-order-mark"),
        pytest.param(json.dumps(json.loads(TEXT), indent=2).replace("\n", "\r\n"), id="crlf"),
        pytest.param(json.dumps(json.loads(TEXT), sort_keys=True), id="keys-sorted"),
        pytest.param(json.dumps(document(starved_events()[::-1])), id="events-reversed"),
        pytest.param(
            TEXT.replace('"kernel"', '"Kernel"')
            .replace("cuda_runtime", "Runtime")
            .replace("user_annotation", "Operator")
            .replace('"tid": 7', '"tid": "stream 7"'),
            id="old-spelling",
        ),
    ],
)
def test_the_spelling_changes_nothing(tmp_path, content):
    path = tmp_path / "named-anything"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert analyze(path) == analyze(write(tmp_path / "plain.json", starved_events()))


def test_a_bare_array_is_a_trace(tmp_path):
    (tmp_path / "trace.json").write_text(json.dumps(starved_events()))
    (device,) = analyze(tmp_path)["devices"]
    assert (device["name"], device["kernels"]) == (None, 20)


def test_a_broken_header_is_skipped_with_a_warning(tmp_path):
    (tmp_path / "trace.json").write_text(TEXT.replace('"deviceProperties": [', "", 1))
    findings = analyze(tmp_path)
    assert findings["devices"][0]["kernels"] == 20
    assert "malformed header" in findings["warnings"][0]


def test_operations_without_a_time_are_left_out_with_a_warning(tmp_path):
    broken = [event("kernel", "k", 0, 5, device=0), event("kernel", "k", 10, -5, device=0)]
    findings = analyze(write(tmp_path / "trace.json", starved_events() + broken))
    assert findings["devices"][0]["span_ns"] == 193_000_000
    assert "2 operations without a valid time" in findings["warnings"][0]


def test_more_events_than_fit_in_one_chunk(tmp_path):
    count = 600_000
    row = '{"ph":"X","cat":"kernel","name":"k","pid":0,"ts":%d,"dur":9}'
    rows = ",".join(row % (1 + index * 7919 % count * 10) for index in range(count))
    (tmp_path / "trace.json").write_text(f'{{"traceEvents":[{rows}]}}')
    (device,) = analyze(tmp_path)["devices"]
    assert (device["busy_ns"], device["gaps"]["count"]) == (count * 9000, count - 1)
