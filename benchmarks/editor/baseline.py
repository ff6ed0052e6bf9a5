"""The same photo and outlines in Label Studio."""

import time

import shapely
from playwright.sync_api import Page
from shapely import MultiPolygon

from benchmarks.editor.chromium import PAINTED, measure_heap_megabytes, open_page
from benchmarks.editor.scene import SIZE, create_outlines, get_photo_path
from benchmarks.label_studio import LabelStudio

LAYOUT = """<View><Image name="photo" value="$image" zoom="true"/>
<PolygonLabels name="class" toName="photo"><Label value="wheat"/><Label value="weed"/></PolygonLabels></View>"""
ANNOTATION = "window.Htx?.annotationStore.selected"


def measure_label_studio(server: LabelStudio, count: int) -> dict[str, float]:
    project = server.api("POST", "/api/projects/", {"title": f"{count} objects", "label_config": LAYOUT}).json()["id"]
    server.api("POST", f"/api/projects/{project}/import", files={"file": ("belt.jpg", get_photo_path().read_bytes())})
    task = server.api("GET", f"/api/tasks/?project={project}").json()["tasks"][0]["id"]
    server.api(
        "POST",
        f"/api/tasks/{task}/annotations/",
        {"result": [create_region(shape) for shape in create_outlines(count)]},
    )

    with open_page() as page:
        page.set_default_timeout(600_000)
        _log_in(page, server)
        start = time.perf_counter()
        page.goto(f"{server.url}/projects/{project}/data?task={task}", wait_until="commit")
        regions = f"{ANNOTATION}?.regions"
        page.wait_for_function(f"() => {regions}.length === {count} && Boolean({regions}.at(-1).shapeRef)")
        page.evaluate(f"async () => {{ {PAINTED} }}")
        figures = {"open_s": time.perf_counter() - start, "heap_mb": measure_heap_megabytes(page)}

        start = time.perf_counter()
        page.evaluate(f"async () => {{ const a = {ANNOTATION}; a.selectArea(a.regions[0]); {PAINTED} }}")
        figures["select_ms"] = 1000 * (time.perf_counter() - start)

        page.evaluate(f"async () => {{ {ANNOTATION}.names.get('class').children[1].onHotKey(); {PAINTED} }}")
        start = time.perf_counter()
        with page.expect_response(lambda response: response.request.method == "PATCH") as saved:
            page.evaluate("window.Htx.updateAnnotation()")
        figures["save_ms"] = 1000 * (time.perf_counter() - start)
        assert saved.value.ok and "/annotations/" in saved.value.url
        return figures | {"save_kb": len(saved.value.request.post_data_buffer or b"") / 1000}


def _log_in(page: Page, server: LabelStudio) -> None:
    # Asked for its tips, the server would fetch them from the internet.
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.setBlockedURLs", {"urls": ["*heidi-tips*"]})
    page.goto(f"{server.url}/user/login/?next=/projects/")
    page.fill("[name=email]", server.email)
    page.fill("[name=password]", server.password)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{server.url}/projects/**")
    page.wait_for_load_state()


def create_region(shape: MultiPolygon) -> dict[str, object]:
    percent = shapely.get_coordinates(shape.geoms[0].exterior)[:-1] * 100 / SIZE
    value = {"points": percent.tolist(), "closed": True, "polygonlabels": ["wheat"]}
    size = {"original_width": SIZE[0], "original_height": SIZE[1]}
    return {"type": "polygonlabels", "from_name": "class", "to_name": "photo", "value": value, **size}
