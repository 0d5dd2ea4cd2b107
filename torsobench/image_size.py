"""An option such as `--size 640x480`."""

import re

import click

_SIDES = range(32, 4097)


class ImageSize(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    name = "WxH"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        match = re.fullmatch(r"(\d{1,4}) ?[x×] ?(\d{1,4})", value, re.IGNORECASE)
        if not match or not all(int(side) in _SIDES for side in match.groups()):
            self.fail(f"write it like 640x480, with each side from {_SIDES[0]} to {_SIDES[-1]}.", param, ctx)
        return int(match[1]), int(match[2])
