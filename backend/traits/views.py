from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.photos.selectors import get_lot_choices
from backend.projects.permissions import get_project
from backend.projects.views import render_project_page
from backend.traits.selectors.groups import get_class_sizes, resolve_group
from backend.traits.selectors.studies import get_study_status
from backend.traits.serializers import GroupQuerySerializer
from labeling.formats.labels import UNNAMED


def render_traits_page(request: HttpRequest, slug: str) -> HttpResponse:
    project, filters = get_project(get_request_user(request), slug), validate_data(GroupQuerySerializer, request.GET)
    group = resolve_group(project, **filters)
    names = dict(project.classes.values_list("id", "name"))
    sizes = {group.class_id: 0} | get_class_sizes(project, group.lot_id)
    return render_project_page(
        request,
        project,
        "traits/traits.html",
        group=group,
        status=get_study_status(group),
        query=urlencode({"class": group.class_id or UNNAMED, "lot": group.lot_id or ""}),
        classes=[(class_id, names[class_id] if class_id else "Unnamed", size) for class_id, size in sizes.items()],
        lots=get_lot_choices(project.lots.all(), group.lot_id),
        filters=filters,
    )
