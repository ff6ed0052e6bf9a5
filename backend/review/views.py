from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode

from backend.accounts.permissions import get_request_user
from backend.core.serializers import validate_data
from backend.photos.models import PhotoState
from backend.photos.selectors import filter_photos, get_active_photos, get_lot_choices
from backend.photos.serializers import MAX_SELECTION, build_thumbnail_url
from backend.projects.permissions import get_project
from backend.projects.views import render_project_page
from backend.review.api.finds import FindFilterSerializer, FindSerializer
from backend.review.models import Find
from backend.review.selectors import annotate_queue_details, filter_approvable, get_labelers, get_review_queue
from backend.review.serializers import QueueFilterSerializer
from backend.review.services.finds import get_finds
from backend.suggestions.selectors.suggestions import exclude_screened

PHOTOS_PER_PAGE, FINDS_PER_PAGE = 25, 100
WAIT_TIME_CHOICES = {1: "an hour", 8: "8 hours", 24: "a day", 72: "3 days", 168: "a week"}


def render_queue_page(request: HttpRequest, slug: str) -> HttpResponse:
    user = get_request_user(request)
    project, filters = get_project(user, slug), validate_data(QueueFilterSerializer, request.GET)
    photos, waiting_lots = get_review_queue(project, **filters), get_review_queue(project).values("lot")
    # Sorting thousands of ids is several times quicker than sorting their whole rows.
    page = Paginator(photos.values_list("id", flat=True), PHOTOS_PER_PAGE).get_page(request.GET.get("page"))
    page_photos = annotate_queue_details(project, photos.filter(id__in=list(page)))
    return render_project_page(
        request,
        project,
        "review/queue.html",
        page=page,
        rows=[(photo, build_thumbnail_url(photo)) for photo in page_photos],
        first=filter_approvable(user, project, photos).values_list("id", flat=True).first(),
        filters=filters,
        # The editor applies the same filters when it advances to the next photo.
        editor_query="?" + urlencode({"queue": urlencode(filters)}) if filters else "",
        lots=get_lot_choices(
            project.lots.filter(Q(id__in=waiting_lots) | Q(id=filters.get("lot"))), filters.get("lot")
        ),
        labelers=get_labelers(project).order_by("username"),
        waits=WAIT_TIME_CHOICES,
    )


def render_finds_page(request: HttpRequest, slug: str) -> HttpResponse:
    project, filters = get_project(get_request_user(request), slug), validate_data(FindFilterSerializer, request.GET)
    filtered_finds = get_finds(project, **filters)
    page = Paginator(filtered_finds, FINDS_PER_PAGE).get_page(request.GET.get("page"))
    all_finds = get_finds(project, lot=filters.get("lot"), photo=filters.get("photo"))
    counts: dict[str, int] = dict(all_finds.order_by().values_list("status").annotate(Count("id")))
    photos = filter_photos(get_active_photos(project), lot=filters.get("lot")).exclude(state=PhotoState.REJECTED)
    # One keystroke can misclassify a whole photo, so all its finds can be rejected at once, across pages.
    is_one_photo = "photo" in filters and page.paginator.count <= MAX_SELECTION
    return render_project_page(
        request,
        project,
        "review/finds.html",
        page=page,
        finds=FindSerializer(page, many=True).data,
        tabs=[(status, label, counts.get(status, 0)) for status, label in Find.Status.choices],
        total=sum(counts.values()),
        suspects=list(filtered_finds.filter(status=Find.Status.SUSPECTED).values_list("id", flat=True))
        if is_one_photo
        else [],
        filters=filters,
        lots=get_lot_choices(project.lots.all(), filters.get("lot")),
        unscreened_count=exclude_screened(photos.filter(id=filters["photo"]) if "photo" in filters else photos).count(),
        has_quarantine_class=project.classes.filter(quarantine=True, deleted_at=None).exists(),
    )
