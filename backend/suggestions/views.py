"""The examples page and the gallery page."""

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.projects.permissions import get_project
from backend.projects.views import render_project_page
from backend.suggestions.selectors.examples import EXAMPLE_ORDERING, MAX_EXAMPLES_PER_CLASS, get_examples
from backend.suggestions.selectors.gallery import count_objects_by_class, get_gallery_photos
from backend.suggestions.selectors.suggestions import exclude_screened
from backend.suggestions.serializers.gallery import FILTER_CHOICES, MAX_SELECTED, SORT_CHOICES, GalleryQuerySerializer

EXAMPLES_PER_PAGE = 60


@require_safe
def render_examples_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    teaching = Count("examples", filter=Q(examples__removed=False, examples__photo__deleted_at=None))
    classes = list(project.classes.filter(deleted_at=None).annotate(teaching=teaching).order_by("number"))
    requested = [each for each in classes if str(each.id) == request.GET.get("class")]
    selected_class = next(iter(requested or [each for each in classes if each.teaching] or classes), None)
    rows = (
        get_examples(project)
        .filter(label_class=selected_class)
        .select_related("object", "photo")
        .order_by(*EXAMPLE_ORDERING)
    )
    page = Paginator(rows, EXAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    context = {"classes": classes, "chosen": selected_class, "page": page, "most": MAX_EXAMPLES_PER_CLASS}
    return render_project_page(request, project, "suggestions/examples.html", **context)


def render_gallery_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(get_request_user(request), slug)
    query = validate_data(GalleryQuerySerializer, request.GET)
    counts = count_objects_by_class(get_gallery_photos(project, query))
    return render_project_page(
        request,
        project,
        "gallery/gallery.html",
        query=query,
        photo=get_gallery_photos(project, query).first() if "photo" in query else None,
        lots=project.lots.order_by("name"),
        classes=[(each, counts.get(each.id, 0)) for each in project.classes.filter(deleted_at=None)],
        unscreened_count=exclude_screened(get_gallery_photos(project, query)).count(),
        total=sum(counts.values()),
        unnamed=counts.get(None, 0),
        sorts=[sort for sort in SORT_CHOICES.items() if sort[0] != "likeness" or "like" in query],
        marks=FILTER_CHOICES.items(),
        max_selected=MAX_SELECTED,
    )
