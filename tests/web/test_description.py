import json
from pathlib import Path

from pitwatch.web.description import description


def test_the_committed_description_is_true():
    committed = (Path(__file__).parents[2] / "docs/openapi.json").read_text(encoding="utf-8")
    same = json.loads(committed) == json.loads(description())
    assert same, "Renew it: python -m pitwatch.web.description > docs/openapi.json"


def test_every_route_answers_with_a_named_model_or_a_file():
    described = json.loads(description())
    untyped = [
        f"{method} {path}"
        for path, operations in described["paths"].items()
        for method, operation in operations.items()
        if (answer := operation["responses"]["200"].get("content", {}).get("application/json"))
        and "$ref" not in answer["schema"]
    ]
    open_ended = [
        f"{name}.{field}"
        for name, model in described["components"]["schemas"].items()
        for field, schema in model.get("properties", {}).items()
        if '"additionalProperties": true' in json.dumps(schema)
    ]
    assert (untyped, open_ended) == ([], [])
