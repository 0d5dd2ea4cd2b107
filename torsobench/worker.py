import click


@click.command()
@click.option("--predictions", is_flag=True, help="Score predictions.")
@click.option("--models", is_flag=True, help="Run the models of every phase.")
@click.option("--profile", "profiles", multiple=True, metavar="NAME", help="Run the models of this profile.")
def worker(predictions: bool, models: bool, profiles: tuple[str, ...]) -> None:
    """Score submissions and run models: all of them, or only what the options name.

    It needs the same TORSOBENCH_DATA, DATABASE_URL and REDIS_URL as `torsobench serve`.
    """
    from server.jobs.worker import chosen_queues, working
    from server.operations import children, logs
    from server.site import Site

    site = Site.open()
    site.require_own_folder()
    queues = chosen_queues(site, predictions=predictions, models=models, profiles=profiles)
    logs.configure()
    with working(site, queues):
        children.wait_for_stop_signal()
