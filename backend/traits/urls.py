from django.urls import path

from backend.traits import api, views

urlpatterns = [
    path("projects/<str:slug>/traits/", views.render_traits_page, name="traits"),
    path("api/projects/<str:slug>/traits/", api.StudyView.as_view(), name="api-traits"),
    path("api/projects/<str:slug>/traits/objects/", api.list_scored_objects, name="api-traits-objects"),
    path("api/projects/<str:slug>/traits.csv", api.download_traits, name="api-traits-csv"),
]
