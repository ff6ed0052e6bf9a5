import pytest
from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft202012Validator

from backend.accounts.models import User
from tests.access.routes import OWNER, ROUTES, build_inputs
from tests.access.test_routes import build_url
from tests.support.factories import create_client


def find_schema(document, url, arguments):
    """Return the JSON schema of the GET response at `url`, or None if it is not JSON."""
    for template, operations in document["paths"].items():
        if "get" in operations and template.format_map(arguments) == url:
            content = operations["get"]["responses"]["200"].get("content", {})
            return content.get("application/json", {}).get("schema")
    return None


@pytest.mark.slow
def test_every_json_response_matches_its_published_schema(lab):
    User.objects.filter(id=lab.people[OWNER].id).update(is_superuser=True)
    document, client = SchemaGenerator().get_schema(public=True), create_client(lab.people[OWNER])
    errors, bodies = [], {}
    for name in (name for name, methods in ROUTES.items() if "GET" in methods and name.startswith("api-")):
        url = build_url(name, lab.arguments)
        if schema := find_schema(document, url, lab.arguments):
            validator = Draft202012Validator({**schema, "components": document["components"]})
            body = bodies[name] = client.get(url, build_inputs(lab).get(name)).json()
            errors += [f"{name} {error.json_path}: {error.message[:200]}" for error in validator.iter_errors(body)]
    assert errors == []
    assert bodies["api-diff"]["objects"][0]["before"] is None
