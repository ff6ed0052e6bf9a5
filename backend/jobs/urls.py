from django.urls import path

from backend.jobs import api

urlpatterns = [
    path("api/jobs/", api.JobList.as_view(), name="api-jobs"),
    path("api/jobs/cancel/", api.cancel_matching_jobs, name="api-jobs-cancel"),
    path("api/jobs/<int:job_id>/", api.JobDetail.as_view(), name="api-job"),
    path("api/jobs/<int:job_id>/cancel/", api.cancel_job, name="api-job-cancel"),
    path("api/jobs/<int:job_id>/retry/", api.retry_stopped_job, name="api-job-retry"),
]
