from django.urls import path

from backend.photos import views
from backend.photos.api import lots, photos, uploads
from backend.photos.views import show_photos

TILE = "<str:content>/<int:level>/<int:column>_<int:row>.jpg"

urlpatterns = [
    path("projects/<str:slug>/photos/", show_photos, name="photos"),
    path("api/projects/<str:slug>/photos/upload/", uploads.upload_photos, name="api-upload"),
    path("api/projects/<str:slug>/photos/known/", uploads.find_known_photos, name="api-photos-known"),
    path("api/photos/", photos.PhotoList.as_view(), name="api-photos"),
    path("api/photos/<int:photo_id>/", photos.PhotoDetail.as_view(), name="api-photo"),
    path("api/photos/<int:photo_id>/scale-changes/", photos.ScaleChangeList.as_view(), name="api-scale-changes"),
    path("api/photos/<int:photo_id>/original/", photos.download_original, name="api-original"),
    path(f"api/photos/<int:photo_id>/tiles/{TILE}", photos.get_tile, name="api-tile"),
    path("api/projects/<str:slug>/photos/move/", photos.move_selected_photos, name="api-photos-move"),
    path("api/projects/<str:slug>/photos/bin/", photos.delete_selected_photos, name="api-photos-bin"),
    path("api/projects/<str:slug>/photos/restore/", photos.restore_selected_photos, name="api-photos-restore"),
    path("api/projects/<str:slug>/lots/", lots.LotList.as_view(), name="api-lots"),
    path("api/projects/<str:slug>/lots/match/", lots.match_directories, name="api-lots-match"),
    path("api/lots/<int:lot_id>/", lots.LotDetail.as_view(), name="api-lot"),
]


urlpatterns += [path("photos/<int:photo_id>/", views.show_editor, name="editor")]
