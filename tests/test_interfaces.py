"""Compares the public interfaces with interfaces.txt. An addition passes; a removal or a rename fails.

The snapshot has a `[section]` for each kind of interface, and in it lines of the form `subject: name name ...`.
To freeze a new name, add it there.
"""

import csv
import inspect
import io
import pkgutil
import re
import zipfile
from pathlib import Path

import click
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

from backend.cli import main
from backend.jobs.services.registry import JOB_REGISTRY
from labeling.traits.table import OUTLIER_COLUMNS
from tests.support.factories import create_client, make_objects, make_photo, make_square, read_download, run_jobs

ROOT = Path(__file__).parent.parent


def read_snapshot(section):
    """Return the names in `section`, by subject."""
    text = Path(__file__).with_name("interfaces.txt").read_text()
    lines = text.partition(f"[{section}]\n")[2].partition("\n\n")[0].splitlines()
    assert lines, f"interfaces.txt has no section [{section}]."
    return {subject: names.split() for subject, _, names in (line.partition(":") for line in lines)}


def assert_snapshot_is_subset(section, actual):
    missing = {
        subject: [name for name in names if name not in actual[subject]] if subject in actual else "removed"
        for subject, names in read_snapshot(section).items()
    }
    assert {subject: names for subject, names in missing.items() if names} == {}


def find_component_names(schema):
    return re.findall(r"#/components/schemas/([\w.-]+)", repr(schema))


def find_in_sources(pattern):
    paths = [*ROOT.glob("backend/**/*.py"), *ROOT.glob("labeling/**/*.py")]
    return sorted({match for path in paths for match in re.findall(pattern, path.read_text())})


def iter_routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        yield from iter_routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def iter_commands(command, path):
    """Yield the path and the options of `command` and of each subcommand."""
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    yield path, [name for option in options for name in (*option.opts, *option.secondary_opts)]
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from iter_commands(command.get_command(context, name), f"{path} {name}")


def get_member_names(dotted_name):
    """Return the parameter names of a library object, and its attribute names."""
    target = pkgutil.resolve_name(dotted_name)
    parameters = list(inspect.signature(target).parameters) if inspect.isfunction(target) else []
    return [*parameters, *dir(target), *getattr(target, "__annotations__", ())]


def parse_header(content):
    return next(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def openapi():
    return SchemaGenerator().get_schema(public=True)


def test_api_operations_keep_their_ids_parameters_statuses_and_components(openapi):
    operations = {
        f"{method.upper()} {path}": [
            operation["operationId"],
            *(f"?{each['name']}" for each in operation.get("parameters", []) if each["in"] == "query"),
            *find_component_names(operation.get("requestBody")),
            *(
                "=".join([status, *find_component_names(response)])
                for status, response in operation["responses"].items()
            ),
        ]
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    }
    assert_snapshot_is_subset("operations", operations)


def test_api_components_keep_their_fields(openapi):
    components = {name: list(schema.get("properties", {})) for name, schema in openapi["components"]["schemas"].items()}
    assert_snapshot_is_subset("components", components)


def test_pages_keep_their_urls():
    assert_snapshot_is_subset("urls", {"pages": list(iter_routes(get_resolver().url_patterns))})


def test_sockets_keep_their_urls_and_event_types():
    sockets = {
        "urls": [re.sub(r"<\w+:(\w+)>", r"{\1}", route) for route in find_in_sources(r'"(ws/[^"]+)"')],
        "events": find_in_sources(r'(?:"type": |type: Literal\[)"([\w-]+)"'),
    }
    assert_snapshot_is_subset("sockets", sockets)


def test_commands_keep_their_options():
    assert_snapshot_is_subset("commands", dict(iter_commands(main, "grainmark")))


@pytest.mark.slow
def test_training_command_keeps_its_options():
    from labeling.training.__main__ import main as training_command  # imports torch

    assert_snapshot_is_subset("training", dict(iter_commands(training_command, "python -m labeling.training")))


def test_environment_variables_keep_their_names():
    assert_snapshot_is_subset("environment", {"variables": find_in_sources(r'"(GRAINMARK_\w+|[A-Z]+_URL)"')})


def test_job_kinds_keep_their_stored_names():
    assert_snapshot_is_subset("jobs", {"kinds": list(JOB_REGISTRY)})


def test_library_keeps_the_names_in_the_manual():
    assert_snapshot_is_subset("library", {name: get_member_names(name) for name in read_snapshot("library")})


def test_csv_files_keep_their_columns(project, owner, wheat):
    client, project_url = create_client(owner), f"/api/projects/{project.slug}"
    photo = make_photo(project, size=(200, 200), lot="A")
    make_objects(photo, [make_square(20, 20)], wheat)
    upload = client.post(f"{project_url}/imports/", {"file": SimpleUploadedFile("a.json", b"{}")}, "multipart").json()
    urls = [
        f"{project_url}/audit.csv",
        f"{project_url}/traits.csv",
        f"/api/lots/{photo.lot_id}/report.csv",
        f"/api/imports/{upload['id']}/skipped.csv",
    ]
    columns = {url.rpartition("/")[2]: parse_header(read_download(client.get(url))) for url in urls}
    columns["traits.csv"] += OUTLIER_COLUMNS
    for export_format in ("csv", "masks"):
        export = client.post(f"{project_url}/exports/", {"format": export_format, "all": True}).json()
        run_jobs()
        with zipfile.ZipFile(
            io.BytesIO(read_download(client.get(f"/api/exports/{export['id']}/download/")))
        ) as archive:
            columns |= {name: parse_header(archive.read(name)) for name in archive.namelist() if name.endswith(".csv")}
    assert_snapshot_is_subset("csv", columns)
