"""From a model's class numbers to the split's."""

import json
from collections.abc import Sequence

from evaluator.errors import Refused
from evaluator.text import did_you_mean, folded_class, quoted

LEFT_OUT = -1


def classes_line(split_classes: Sequence[str]) -> str:
    return f'classes = {json.dumps(list(split_classes))}  # put in the order of the model; "" leaves one out'


def split_positions(model_classes: Sequence[str], split_classes: Sequence[str]) -> list[int]:
    """An unknown name is left out only where it cannot be a misspelling of one that the model lacks."""
    known = {folded_class(name): position for position, name in enumerate(split_classes)}
    positions = [known.get(folded_class(name), LEFT_OUT) for name in model_classes]
    lacking = [name for position, name in enumerate(split_classes) if position not in positions]
    unknown = [name for name in model_classes if name.strip() and folded_class(name) not in known]
    if unknown and lacking:
        # In the model's own order, so that a team that copies the line gets no class mixed up.
        own = [split_classes[position] if position != LEFT_OUT else "" for position in positions]
        raise Refused(
            f"The model's class {quoted(unknown[0])} is not one of the split's."
            f"{did_you_mean(unknown[0], lacking)} Zip the graph with a model.toml that has this line. "
            f'Each "" leaves a class out, unless you put one of {", ".join(lacking)} there:\n'
            f"    classes = {json.dumps(own)}"
        )
    if len(lacking) == len(split_classes):
        raise Refused(f"model.toml: `classes` names no class. Write:\n    {classes_line(split_classes)}")
    return positions
