"""Tells workers that there is a job, and waiting requests that a submission has ended."""

from server.site import Site


def ring_for_job(site: Site, queue: str, job_id: int) -> None:
    """Called after the commit. It never raises: workers also look at the database by themselves."""


def ring_for_end(site: Site, submission_id: int) -> None:
    """Called after the commit. It never raises: waiting requests also look by themselves."""
