"""The study job. Every process imports this module, so scikit-learn is imported lazily."""

from backend.jobs.models import Job, Queue
from backend.jobs.services.jobs import enqueue_job
from backend.jobs.services.registry import register_job_kind
from labeling.progress import Progress, scale_progress


@register_job_kind(Job.Kind.ANALYZE_TRAITS, title="Find unusual objects", queue=Queue.QUICK, priority=-5)
def run_study(job: Job, progress: Progress) -> None:
    from backend.traits.selectors.groups import ObjectGroup
    from backend.traits.services.analysis import compute_study, measure_pending_photos

    group = ObjectGroup(job.project, **job.params)
    if measure_pending_photos(group, scale_progress(progress, 0, 0.8)):
        compute_study(group, scale_progress(progress, 0.8, 1))
    else:
        progress(1, "Giving way to other work")
        enqueue_job(Job.Kind.ANALYZE_TRAITS, project=job.project, user=job.actor, params=job.params)
