from backend.jobs.models import Job, Queue
from backend.jobs.services.runner import run_job
from backend.jobs.services.scheduler import claim_next_job


def run_prelabels():
    """Leaves out the jobs that follow an edit, which would load a real model."""
    while job := claim_next_job(Queue.MODELS):
        if job.kind == Job.Kind.PRELABEL:
            run_job(job)
