import json
import os
import shutil
import subprocess

import httpx
import pytest

from tests.support.labels import predict, write_labels
from tests.support.pages import Page, read
from tests.support.server import DEFAULT_RULES


def test_the_reference_has_every_operation_and_type(cup):
    document = cup.visitor().get("/api/v1/openapi.json").json
    page = read(cup.visitor().get("/docs/api"))
    operations = {
        operation["operationId"] for path in document["paths"].values() for operation in path.values()
    }
    assert {details.get("id") for details in page.all("details")} == operations
    linked = {link.get("href") for link in page.all("a") if link.get("href").startswith("#")}
    assert "#Scorecard" in linked
    assert all(page.root.find(f".//*[@id='{target[1:]}']") is not None for target in linked)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_every_curl_line_works_as_pasted(cup, labels, live):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(DEFAULT_RULES + "publish_images = true")
    team = cup.add_team()
    team.upload([], query="?wait=60")
    (cup.folder / "predictions.json").write_text(json.dumps(predict(labels)))
    page = Page(httpx.get(f"{live.url.rstrip('/')}/docs/curl", headers=team.headers, trust_env=False).text)
    lines = [code.text for code in page.all("code") if code.text.startswith("curl")]
    assert len(lines) == 7
    environment = {"PATH": os.environ["PATH"], "TORSOBENCH_TOKEN": team.token}
    for line in lines:
        subprocess.run(["sh", "-c", line], cwd=cup.folder, env=environment, check=True, capture_output=True)
    assert cup.board()["rows"][0]["submission"] == 2
    assert team.get("/api/v1/phases/main/final").json == {"submission": 1, "chosen": True}
