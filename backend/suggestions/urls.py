from django.urls import path

from backend.suggestions import views
from backend.suggestions.api import crops, gallery, suggestions

urlpatterns = [
    path("projects/<str:slug>/examples/", views.render_examples_page, name="examples"),
    path("api/projects/<str:slug>/examples/", suggestions.ExampleList.as_view(), name="api-examples"),
    path("api/projects/<str:slug>/debris-class/", suggestions.create_debris_class, name="api-debris-class"),
    path("api/examples/<int:example_id>/", suggestions.ExampleDetail.as_view(), name="api-example"),
    path("api/examples/<int:example_id>/picture/", suggestions.get_example_picture, name="api-example-picture"),
    path("api/photos/<int:photo_id>/suggestions/", suggestions.retrieve_suggestions, name="api-suggestions"),
    path(
        "api/photos/<int:photo_id>/suggestions/refresh/",
        suggestions.refresh_suggestions,
        name="api-refresh-suggestions",
    ),
    path(
        "api/photos/<int:photo_id>/suggestions/accept/",
        suggestions.accept_photo_suggestions,
        name="api-accept-suggestions",
    ),
    path(
        "api/photos/<int:photo_id>/checks/<slug:key>/dismissal/",
        suggestions.update_check_dismissal,
        name="api-dismissal",
    ),
]


urlpatterns += [
    path("projects/<str:slug>/gallery/", views.render_gallery_page, name="gallery"),
    path("api/projects/<str:slug>/gallery/", gallery.list_gallery_objects, name="api-gallery"),
    path("api/projects/<str:slug>/gallery/objects/", gallery.get_object_details, name="api-gallery-objects"),
    path("api/projects/<str:slug>/gallery/crops/", crops.get_crop_strip, name="api-gallery-crops"),
    path("api/projects/<str:slug>/gallery/edits/", gallery.create_bulk_edit, name="api-gallery-edits"),
    path("api/photos/<int:photo_id>/objects/<uuid:object_id>/crop/", crops.get_crop, name="api-crop"),
]
