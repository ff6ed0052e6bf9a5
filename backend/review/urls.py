from django.urls import path

from backend.review import views
from backend.review.api import comments, finds, workflow

PHOTO = "api/photos/<int:photo_id>"
PROJECT = "projects/<str:slug>"

urlpatterns = [
    path(f"{PROJECT}/queue/", views.render_queue_page, name="queue"),
    path(f"{PROJECT}/finds/", views.render_finds_page, name="finds"),
    path(f"api/{PROJECT}/finds/", finds.FindList.as_view(), name="api-finds"),
    path(f"api/{PROJECT}/finds/decide/", finds.create_find_decision, name="api-finds-decide"),
    path(f"api/{PROJECT}/queue/", workflow.QueuedPhotoList.as_view(), name="api-queue"),
    path(f"api/{PROJECT}/photos/assign/", workflow.assign_photos, name="api-photos-assign"),
    path(f"api/{PROJECT}/next-photo/", workflow.claim_next_photo, name="api-next-photo"),
    path(f"{PHOTO}/review/", workflow.ReviewStatusDetail.as_view(), name="api-review-status"),
    path(f"{PHOTO}/submit/", workflow.submit_photo, name="api-submit"),
    path(f"{PHOTO}/withdraw/", workflow.withdraw_photo, name="api-withdraw"),
    path(f"{PHOTO}/labelled-by-hand/", workflow.mark_labelled_by_hand, name="api-labelled-by-hand"),
    path(f"{PHOTO}/approve/", workflow.approve_photo, name="api-approve"),
    path(f"{PHOTO}/send-back/", workflow.request_changes, name="api-send-back"),
    path(f"{PHOTO}/reject/", workflow.reject_photo, name="api-reject"),
    path(f"{PHOTO}/reopen/", workflow.reopen_photo, name="api-reopen"),
    path(f"{PHOTO}/comments/", comments.CommentList.as_view(), name="api-comments"),
    path(f"{PHOTO}/comments/<int:comment_id>/", comments.CommentDetail.as_view(), name="api-comment"),
]
