from django.urls import path

from backend.datasets.api import exports, imports
from backend.datasets.views import render_exports_page, render_import_page, render_imports_page

urlpatterns = [
    path("projects/<str:slug>/exports/", render_exports_page, name="exports"),
    path("api/projects/<str:slug>/exports/", exports.ExportList.as_view(), name="api-exports"),
    path("api/projects/<str:slug>/exports/preview/", exports.preview_export, name="api-export-preview"),
    path("api/exports/<int:export_id>/", exports.ExportDetail.as_view(), name="api-export"),
    path("api/exports/<int:export_id>/download/", exports.download_export, name="api-export-download"),
    path("api/lots/<int:lot_id>/split/", exports.pin_lot_split, name="api-lot-split"),
    path("projects/<str:slug>/imports/", render_imports_page, name="import-labels"),
    path("projects/<str:slug>/imports/<int:import_id>/", render_import_page, name="import"),
    path("api/projects/<str:slug>/imports/", imports.ImportList.as_view(), name="api-imports"),
    path("api/imports/<int:import_id>/", imports.ImportDetail.as_view(), name="api-import"),
    path("api/imports/<int:import_id>/start/", imports.start_import, name="api-import-start"),
    path("api/imports/<int:import_id>/masks/", imports.convert_boxes_to_masks, name="api-import-masks"),
    path("api/imports/<int:import_id>/skipped.csv", imports.download_skipped_items, name="api-import-skipped"),
]
