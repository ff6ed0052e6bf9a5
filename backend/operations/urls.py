from django.urls import path

from backend.operations import views

urlpatterns = [
    path("server/", views.render_server_page, name="server"),
    path("api/server/", views.retrieve_server_status, name="api-server"),
    path("api/server/backup-schedule/", views.update_backup_schedule, name="api-backup-schedule"),
]
