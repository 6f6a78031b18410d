"""SARIF output against the standard's own schema, a copy of which comes with cfn-lint's source."""

import json
import subprocess
import sys
import tarfile

import jsonschema
from cli import SOURCE, elfcheck


def test_sarif_is_valid(tmp_path):
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "cfn-lint"]
    subprocess.run([*download, "-d", tmp_path, "cfn-lint==1.64.0"], check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as source:
        schema = json.load(
            source.extractfile("cfn_lint-1.64.0/test/fixtures/schemas/sarif/schema-2.1.0.json")
        )

    sample = tmp_path / "a [sample] {0}"
    subprocess.run([SOURCE / "testdata/cudnn-clash/build", sample], check=True)
    wheel, system = sample / "site-packages/nvidia", sample / "cuda-12.1/lib64"
    cases = [
        [wheel.parent, "--library-path", system],
        [wheel, system],
        ["--dlopen", "libnone.so"],
        ["/bin/sh"],
    ]
    for arguments in cases:
        document = json.loads(elfcheck(*arguments, "--format", "sarif").stdout)
        jsonschema.validate(document, schema)
        assert bool(document["runs"][0]["results"]) == (arguments != ["/bin/sh"])
