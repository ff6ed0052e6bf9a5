from django.urls import path

from backend.prelabels import views
from backend.prelabels.api import assist, prelabels

_REGIONS = "api/photos/<int:photo_id>/ignore-regions/"

urlpatterns = [
    path("projects/<str:slug>/prelabels/", views.render_prelabels_page, name="prelabels"),
    path("api/projects/<str:slug>/prelabels/", prelabels.PrelabelSetupDetail.as_view(), name="api-prelabel-setup"),
    path("api/projects/<str:slug>/prelabels/run/", prelabels.start_prelabel_batch, name="api-prelabel-photos"),
    path("api/projects/<str:slug>/prelabels/quality/", prelabels.get_prelabel_quality, name="api-prelabel-quality"),
    path("api/photos/<int:photo_id>/prelabel/", prelabels.start_prelabel, name="api-prelabel-photo"),
    path("api/photos/<int:photo_id>/prelabel/preview/", prelabels.preview_recipe, name="api-prelabel-preview"),
    path(_REGIONS, prelabels.IgnoreRegionList.as_view(), name="api-ignore-regions"),
    path(f"{_REGIONS}<int:region_id>/", prelabels.IgnoreRegionDetail.as_view(), name="api-ignore-region"),
    path(
        f"{_REGIONS}<int:region_id>/move-to-project/",
        prelabels.move_ignore_region_to_project,
        name="api-ignore-region-move",
    ),
]


urlpatterns += [
    path("api/assist/warm/", assist.warm_up_model, name="api-warm"),
    path("api/photos/<int:photo_id>/segment/", assist.segment_object, name="api-segment"),
    path("api/photos/<int:photo_id>/find/", assist.detect_objects, name="api-find"),
]
