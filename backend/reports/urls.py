from django.urls import path

from backend.reports import api, views

urlpatterns = [
    path("projects/<str:slug>/dashboard/", views.render_dashboard_page, name="dashboard"),
    path("projects/<str:slug>/lots/", views.render_lots_page, name="lots"),
    path("projects/<str:slug>/lots/<int:lot_id>/", views.render_lot_report_page, name="lot-report"),
    path("api/projects/<str:slug>/dashboard/", api.DashboardDetail.as_view(), name="api-dashboard"),
    path("api/lots/<int:lot_id>/report/", api.LotReportDetail.as_view(), name="api-lot-report"),
    path("api/lots/<int:lot_id>/report.csv", api.download_lot_report, name="api-lot-report-csv"),
    path("api/photos/<int:photo_id>/active-time/", api.report_active_time, name="api-active-time"),
]
