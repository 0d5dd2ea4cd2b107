import click


@click.command()
@click.option("--predictions", is_flag=True, help="Score predictions.")
@click.option("--models", is_flag=True, help="Run the models of every phase.")
@click.option("--profile", "profiles", multiple=True, metavar="NAME", help="Run the models of this profile.")
@click.option("--check", is_flag=True, help="Only see whether a worker is alive on this machine.")
def worker(predictions: bool, models: bool, profiles: tuple[str, ...], check: bool) -> None:
    """Score submissions and run models: all of them, or only what the options name.

    It needs the same TORSOBENCH_DATA, DATABASE_URL and REDIS_URL as `torsobench serve`.
    """
    from server.jobs import health
    from server.jobs.worker import chosen_queues, working
    from server.operations import children, logs
    from server.site import RESTART_SECONDS, Site

    site = Site.open(patience_seconds=RESTART_SECONDS)
    if check:
        with site.db() as db:
            if not health.has_worker_here(db):
                raise click.ClickException("No worker is alive on this machine.")
        return
    site.require_own_folder()
    queues = chosen_queues(site, predictions=predictions, models=models, profiles=profiles)
    logs.configure()
    with working(site, queues):
        children.wait_for_stop_signal()
