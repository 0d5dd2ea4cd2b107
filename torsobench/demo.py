import click


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes a free one.  [default: 8000, if it is free]"
)
def demo(port: int | None) -> None:
    """Start a competition with synthetic data and example teams.

    It lives in a temporary folder, and leaves TORSOBENCH_DATA, DATABASE_URL and REDIS_URL alone.
    """
    from torsobench.demo_season import run_demo

    run_demo(port)
