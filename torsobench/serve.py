import click


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
def serve(port: int, host: str) -> None:
    """Run the competition server.

    Its data is in the folder TORSOBENCH_DATA, and in PostgreSQL if DATABASE_URL is set.
    It scores submissions itself, unless REDIS_URL is set: then start `torsobench worker` too.
    """
    from server.operations import children, logs
    from server.operations.serving import serving
    from server.settings import Settings

    settings = Settings.from_environment()
    logs.configure()
    with serving(settings, host, port) as url:
        click.echo(f"Serving {settings.data_folder} at {url}")
        children.wait_for_stop_signal()
