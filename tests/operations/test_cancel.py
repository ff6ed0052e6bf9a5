import os

from tests.operations.lab import Admin


def test_cancel_stops_a_model_job_that_reports_no_progress(new_lab):
    lab = new_lab("one machine")
    lab.add_admin()
    admin = Admin(lab.serve())
    first, second = (admin.upload(prelabel=True) for _ in range(2))
    for original in list(lab.data.glob("photos/*/*")):
        original.unlink()
        os.mkfifo(original)  # opening it blocks for ever, as on a dead network share
    worker = lab.start_worker("models")

    job = admin.wait_for_prelabel(first, "running")
    admin.post(f"/api/jobs/{job['id']}/cancel/")
    assert admin.wait_for_prelabel(second, "running")
    assert (admin.prelabel_job(first)["state"], worker.poll()) == ("cancelled", None)
