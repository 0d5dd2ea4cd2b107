"""schemathesis against the OpenAPI document, with real names and ids among its values."""

import hypothesis
import pytest
from hypothesis import strategies as st

from tests.support.routes import BEST, BROKEN_BY_US, ORGANIZER, OWNER, QUEUED, RIVALS, SPARE
from tests.support.season import Season

REAL = {
    "slug": st.sampled_from(["main", "files"]),
    "class": st.sampled_from(["ball", "robot", "goalpost"]),
    "metric": st.sampled_from(["ap", "iou"]),
    "submission_id": st.integers(1, QUEUED),
    "team": st.integers(1, 2),
    **dict.fromkeys(["a", "b"], st.sampled_from([BEST, RIVALS, SPARE, BROKEN_BY_US])),
}


def fuzz(operation, season):
    """Returns the statuses that came back."""
    from schemathesis import GenerationMode
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

    statuses = set()
    in_path = {parameter.name for parameter in operation.path_parameters}
    in_query = {parameter.name for parameter in operation.query}

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=30, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(
        st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]),
        st.sampled_from([OWNER, ORGANIZER]),
        st.data(),
    )
    def send(case, role, data):
        for values, known in ((case.path_parameters, in_path), (case.query, in_query)):
            for name in sorted(known & REAL.keys()):
                if data.draw(st.sampled_from([True, True, True, False])):
                    values[name] = data.draw(REAL[name])
        if case.query and "wait" in case.query:
            # No worker runs, so a valid wait would last its minute.
            case.query["wait"] = data.draw(st.sampled_from([0, 0.001, -1, "nan", "soon", "\0"]))
        response = case.call(headers=season.headers[role])
        checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
        case.validate_response(response, checks=checks)
        statuses.add(response.status_code)

    send()
    return statuses


@pytest.mark.slow
def test_no_request_causes_a_server_error_or_an_answer_that_the_document_lacks(cup, travel):
    import schemathesis

    season = Season(cup, travel)
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", cup.app)
    statuses = {found.ok().label: fuzz(found.ok(), season) for found in schema.get_all_operations()}
    assert len(statuses) >= 15
    assert [label for label, seen in statuses.items() if not seen & {200, 202}] == []
    # What was accepted must not trouble the worker either.
    cup.work()
    listed = season.owner.get("/api/v1/phases/main/submissions").json
    assert [entry["id"] for entry in listed if entry["status"] in ("queued", "running")] == []
