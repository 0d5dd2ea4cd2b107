"""Reading a picture strictly. OpenCV would fill the rest of a cut-off JPEG with grey."""

from pathlib import Path

from PIL import Image

from evaluator.errors import Refused


def open_picture(path: Path) -> Image.Image:
    """Decoded whole, and as it is stored."""
    try:
        with path.open("rb") as file:
            picture = Image.open(file)
            picture.load()
            picture.getexif()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is cut off, damaged or no image"
        raise Refused(f"{path} cannot be read: {cause}. Replace the file, or take it out.") from None
    return picture
