import json
import shutil

import pytest

from server import clock
from server.jobs.models import ALL_MODELS, PREDICTIONS_QUEUE, Worker
from tests.support.command import torsobench
from tests.support.labels import write_labels
from tests.support.live import environment_of


def problems(settings, **environment):
    result = torsobench("admin", "doctor", "--json", env=environment_of(settings, **environment))
    findings = json.loads(result.stdout)["findings"]
    found = {each["check"]: each["message"] for each in findings if each["state"] == "problem"}
    assert result.exit_code == (1 if found else 0)
    return found


def enrol_worker(site, no_models_because=None):
    now, queues = clock.now(), [PREDICTIONS_QUEUE, ALL_MODELS]
    worker = Worker(name="w", queues=queues, started_at=now, seen_at=now, model_lanes=0)
    worker.no_models_because = no_models_because
    with site.db() as db, db.writing():
        db.add(worker)


def test_it_names_what_is_wrong_and_nothing_else(cup, travel):
    travel(clock.now())
    cup.apply()
    cup.add_team().submit([])
    assert list(problems(cup.site.settings)) == ["queue"]

    enrol_worker(cup.site)
    assert problems(cup.site.settings) == {}
    assert "REDIS_URL" in problems(cup.site.settings, REDIS_URL=f"unix://{cup.folder}/none.sock")["queue"]

    shutil.rmtree(cup.site.files.folder)
    found = problems(cup.site.settings)
    assert "missing: 1" in found["disk"]
    assert "missing or damaged" in found["splits"]


def test_it_says_why_models_cannot_run(cup, labels, travel):
    travel(clock.now())
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(
        'name = "Cup"\nsplits.hidden.path = "hidden"\nphases.main = { split = "hidden", accepts = ["onnx"] }'
    )
    assert "no-such-engine" in problems(cup.site.settings, TORSOBENCH_DOCKER="no-such-engine")["sandbox"]

    enrol_worker(cup.site, "The memory limit does not hold.")
    assert "w: The memory limit does not hold." in problems(cup.site.settings)["sandbox"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "user:hunter2@host/db"),
        ("DATABASE_URL", "mysql://user:hunter2@host/db"),
        ("DATABASE_URL", "postgresql://user:hunter2@host:port/db"),
        ("DATABASE_URL", "postgresql://user:a@hunter2@host/db"),
        ("DATABASE_URL", "postgres://user:hunter2@/db?host=FOLDER"),
        ("DATABASE_URL", "postgresql://user:hunter2@/db?host=FOLDER&sslmod=require"),
        ("DATABASE_URL", "sqlite:///FOLDER/no/such/folder.db"),
        ("REDIS_URL", "hunter2@host:6379"),
        ("REDIS_URL", "redis://:hunter2@host:port"),
        ("REDIS_URL", "redis://host?passwort=hunter2"),
        ("TORSOBENCH_DATA", "/dev/null/data"),
        ("TORSOBENCH_JOB_SECONDS", "2min"),
    ],
)
def test_a_mistyped_setting_gets_one_message_without_its_password(tmp_path, variable, value):
    environment = {"TORSOBENCH_DATA": str(tmp_path), variable: value.replace("FOLDER", str(tmp_path))}
    refusal = torsobench("admin", "add-team", "Falcons", env=environment)

    (message,) = refusal.stderr.splitlines()
    assert refusal.exit_code == 2
    assert variable in message
    assert "hunter2" not in message
