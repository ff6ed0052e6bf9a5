from django.urls import path

from backend.projects import views
from backend.projects.api import members, projects

urlpatterns = [
    path("", views.show_projects, name="projects"),
    path("projects/", views.redirect_to_projects, name="all-projects"),
    path("projects/<str:slug>/", views.redirect_to_photos, name="project"),
    path("projects/<str:slug>/members/", views.show_members, name="members"),
    path("projects/<str:slug>/settings/", views.show_settings, name="project-settings"),
    path("projects/<str:slug>/bin/", views.show_bin, name="bin"),
    path("invitations/<str:token>/", views.show_invitation, name="invitation"),
    path("api/projects/", projects.ProjectList.as_view(), name="api-projects"),
    path("api/projects/<str:slug>/", projects.ProjectDetail.as_view(), name="api-project"),
    path("api/projects/<str:slug>/restore/", projects.restore_deleted_project, name="api-project-restore"),
    path("api/projects/<str:slug>/members/", members.MemberList.as_view(), name="api-members"),
    path("api/projects/<str:slug>/members/<int:user_id>/", members.MemberDetail.as_view(), name="api-member"),
    path("api/projects/<str:slug>/invitations/", members.InvitationList.as_view(), name="api-invitations"),
    path("api/invitations/accept/", members.redeem_invitation, name="api-invitation-accept"),
    path("api/invitations/<int:invitation_id>/", members.InvitationDetail.as_view(), name="api-invitation"),
]
