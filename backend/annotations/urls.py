from django.urls import path

from backend.annotations import views
from backend.annotations.api import classes, edits, history

urlpatterns = [
    path("api/photos/<int:photo_id>/objects/", edits.list_objects, name="api-objects"),
    path("api/photos/<int:photo_id>/edits/", edits.create_edit, name="api-edits"),
]


urlpatterns += [
    path("projects/<str:slug>/classes/", views.show_classes, name="classes"),
    path("api/projects/<str:slug>/classes/", classes.ClassList.as_view(), name="api-classes"),
    path("api/projects/<str:slug>/classes/import/", classes.import_class_list, name="api-classes-import"),
    path(
        "api/projects/<str:slug>/classes/import/preview/", classes.preview_class_list, name="api-classes-import-preview"
    ),
    path("api/classes/<int:class_id>/", classes.ClassDetail.as_view(), name="api-class"),
    path("api/classes/<int:class_id>/removal/", classes.ClassRemoval.as_view(), name="api-class-removal"),
    path("api/classes/<int:class_id>/restore/", classes.ClassRestoration.as_view(), name="api-class-restore"),
    path("api/classes/<int:class_id>/pictures/", classes.add_pictures, name="api-pictures"),
    path("api/pictures/<int:picture_id>/", classes.PictureDetail.as_view(), name="api-picture"),
]


urlpatterns += [
    path("projects/<str:slug>/history/", views.show_history, name="history"),
    path("api/photos/<int:photo_id>/history/", history.HistoryEntryList.as_view(), name="api-history"),
    path("api/photos/<int:photo_id>/revisions/<int:number>/", history.get_revision, name="api-revision"),
    path(
        "api/photos/<int:photo_id>/revisions/<int:number>/restore/",
        history.restore_to_revision,
        name="api-restore-revision",
    ),
    path("api/photos/<int:photo_id>/diff/", history.get_diff, name="api-diff"),
    path("api/projects/<str:slug>/batches/", history.BatchList.as_view(), name="api-batches"),
    path("api/projects/<str:slug>/batches/<uuid:batch>/undo/", history.undo_batch, name="api-undo-batch"),
    path("api/projects/<str:slug>/audit.csv", history.download_audit_trail, name="api-audit"),
]
