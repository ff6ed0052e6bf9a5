from backend.jobs.models import Job, Queue
from backend.jobs.services.registry import register_job_kind
from backend.prelabels.services import quality
from backend.prelabels.services.execution import prelabel_photo
from labeling.progress import Progress

register_job_kind(Job.Kind.PRELABEL, title="Pre-label", queue=Queue.MODELS)(prelabel_photo)


@register_job_kind(
    Job.Kind.PRELABEL_QUALITY, title="Measure the pre-labels", queue=Queue.QUICK, priority=-10, silent=True
)
def measure_quality(job: Job, progress: Progress) -> None:
    quality.update_quality_report(job.project)
