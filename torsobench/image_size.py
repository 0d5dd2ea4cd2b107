"""An option such as `--size 640x480`."""

import re

import click

_LONGEST_SIDE = 4096


class ImageSize(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    name = "WxH"

    def __init__(self, least: int = 32) -> None:
        self._least = least

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        match = re.fullmatch(r"(\d{1,4}) ?[x×] ?(\d{1,4})", value, re.IGNORECASE)
        if not match or not all(self._least <= int(side) <= _LONGEST_SIDE for side in match.groups()):
            self.fail(
                f"write it like 640x480, with each side from {self._least} to {_LONGEST_SIDE}.", param, ctx
            )
        return int(match[1]), int(match[2])
