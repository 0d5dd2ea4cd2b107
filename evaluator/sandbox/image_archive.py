"""Reads what `docker save` or `podman save` wrote, and hands the engine a new archive of our own making.

Only the layers and the settings listed in `_Settings` go into it, under names that we choose. So an upload
cannot take over a tag, declare a volume on the host's disk or a health check, or share its id with any other
image. Nothing is unpacked here.
"""

import io
import posixpath
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, NamedTuple, TypeVar

import msgspec

from evaluator.byte_sizes import GIGABYTE, MEGABYTE
from evaluator.errors import Refused
from evaluator.sandbox.bounded_tar import DAMAGE, BoundedFile, BoundedTar, TooLarge, walk
from evaluator.sandbox.limits import ARCHIVE_BYTES, UNPACKED_BYTES
from evaluator.text import printable, quoted

Document = TypeVar("Document")

_MOST_MEMBERS = 5000
_MOST_LAYERS = 120
_MOST_SETTINGS_BYTES = 100_000
_BYTES_PER_FILE = 8192
"""What a file is charged besides its size, so that millions of empty ones are too much as well."""
_OTHER_COMPRESSIONS = {b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2", b"\xfd7zXZ\0": "xz"}
_SAVE_AGAIN = "Save the image again with `docker save IMAGE -o model.tar`."

_Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]


class _Settings(msgspec.Struct, rename="pascal"):
    env: list[Annotated[str, msgspec.Meta(pattern=r"\A[^\x00=]+=[^\x00]*\Z")]] | None = None
    entrypoint: list[_Text] | None = None
    cmd: list[_Text] | None = None
    working_dir: Annotated[str, msgspec.Meta(pattern=r"\A(/[^\x00]*)?\Z")] | None = None


class _RootFs(msgspec.Struct):
    diff_ids: list[Annotated[str, msgspec.Meta(pattern=r"\Asha256:[0-9a-f]{64}\Z")]]
    type: str = "layers"


class _Config(msgspec.Struct):
    architecture: str
    os: str
    rootfs: _RootFs
    config: _Settings = msgspec.field(default_factory=_Settings)


class _Parts(msgspec.Struct, rename="pascal"):
    """An entry of Docker's manifest.json: where an image's parts lie in the archive."""

    config: str
    layers: list[str]


class _Descriptor(msgspec.Struct):
    digest: str

    @property
    def path(self) -> str:
        return f"blobs/{self.digest.replace(':', '/')}"


class _OciNode(msgspec.Struct):
    """An index or a manifest."""

    manifests: list[_Descriptor] = []
    config: _Descriptor | None = None
    layers: list[_Descriptor] = []


class CheckedImage(NamedTuple):
    path: Path
    config: _Config
    layers: list[tarfile.TarInfo]

    def write(self, labels: Mapping[str, str], stream: IO[bytes]) -> None:
        config = msgspec.to_builtins(self.config)
        config["config"]["Labels"] = labels
        config["rootfs"]["type"] = "layers"
        names = [f"{layer.offset_data}.tar" for layer in self.layers]
        documents = {"config.json": config, "manifest.json": [{"Config": "config.json", "Layers": names}]}
        with (
            _opened(self.path, UNPACKED_BYTES) as source,
            tarfile.open(fileobj=stream, mode="w|", bufsize=1 << 16) as archive,
        ):
            for layer in _in_file_order(self.layers):
                header = tarfile.TarInfo(f"{layer.offset_data}.tar")
                header.size = layer.size
                archive.addfile(header, source.extractfile(layer))
            for name, document in documents.items():
                data = msgspec.json.encode(document)
                header = tarfile.TarInfo(name)
                header.size = len(data)
                archive.addfile(header, io.BytesIO(data))


def check_image(path: Path, name: str, architecture: str, limit: int = UNPACKED_BYTES) -> CheckedImage:
    if path.stat().st_size > ARCHIVE_BYTES:
        raise Refused(
            f"{name}: an archive may have {ARCHIVE_BYTES // GIGABYTE} GB. Gzip it, or use a smaller base."
        )
    try:
        with _opened(path, limit) as archive:
            contents = _Contents(archive, name)
            config, layers = contents.choose_image(architecture)
            contents.check_layers(layers, limit)
    except TooLarge:
        raise Refused(
            f"{name}: unpacked, the image has more than {limit // MEGABYTE:,} MB. Use a smaller base."
        ) from None
    except (*DAMAGE, msgspec.DecodeError) as error:
        cause = printable(str(error))
        raise Refused(f"{name}: the archive is damaged or breaks off ({cause}). {_SAVE_AGAIN}") from None
    return CheckedImage(path, config, layers)


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[tarfile.TarFile]:
    with path.open("rb") as file, BoundedTar(BoundedFile(file, limit)) as archive:
        yield archive


def _in_file_order(layers: list[tarfile.TarInfo]) -> list[tarfile.TarInfo]:
    """Each once. A step back in a gzipped file means unpacking it again from the start."""
    return sorted(set(layers), key=lambda layer: layer.offset_data)


class _Contents:
    def __init__(self, archive: tarfile.TarFile, name: str) -> None:
        self._archive, self._name = archive, name
        self._members: dict[str, tarfile.TarInfo] = {}
        self._documents: dict[tarfile.TarInfo, bytes] = {}
        kept = 0
        for count, member in enumerate(walk(archive)):
            kept += len(member.name) + len(member.linkname) + sum(map(len, member.pax_headers.values()))
            if count == _MOST_MEMBERS or kept > 64 * MEGABYTE or member.issparse():
                raise Refused(f"{name}: this holds much besides an image. {_SAVE_AGAIN}")
            self._members[posixpath.normpath(member.name)] = member
            if member.isfile() and member.size <= 4 * MEGABYTE:
                data = self._open(member).read()
                if data.lstrip()[:1] in (b"{", b"["):
                    self._documents[member] = data
                    kept += len(data)

    def choose_image(self, architecture: str) -> tuple[_Config, list[tarfile.TarInfo]]:
        if "manifest.json" in self._members:
            images = self._decode("manifest.json", list[_Parts])
        else:
            images = self._oci_images()
        if len(images) > _MOST_LAYERS:
            raise Refused(f"{self._name}: this holds {len(images)} images. Save only one.")
        configs = {image.config: (self._decode(image.config, _Config), image.layers) for image in images}
        fitting = [
            pair for pair in configs.values() if (pair[0].os, pair[0].architecture) == ("linux", architecture)
        ]
        if configs and not fitting:
            config, _ = next(iter(configs.values()))
            raise Refused(
                f"{self._name}: the image is for {quoted(f'{config.os}/{config.architecture}')}, but "
                f"models run on linux/{architecture}. Build it with `--platform linux/{architecture}`."
            )
        if len(fitting) != 1:
            raise Refused(
                f"{self._name}: this holds {len(fitting)} images. Save exactly one, by name and tag."
            )
        config, layers = fitting[0]
        self._check_config(config, len(layers))
        return config, [self._find(layer) for layer in layers]

    def _check_config(self, config: _Config, layers: int) -> None:
        if not any((config.config.entrypoint or config.config.cmd or [])[:1]):
            raise Refused(
                f"{self._name}: the image has no command. End its Dockerfile with CMD or ENTRYPOINT."
            )
        if len(msgspec.json.encode(config.config)) > _MOST_SETTINGS_BYTES:
            raise Refused(f"{self._name}: the image's ENV and CMD are too long. Move the data into a file.")
        if not 1 <= layers <= _MOST_LAYERS:
            raise Refused(f"{self._name}: the image has {layers} layers, and may have 1 to {_MOST_LAYERS}.")
        if layers != len(config.rootfs.diff_ids):
            raise ValueError("its manifest and its settings list different layers")

    def check_layers(self, layers: list[tarfile.TarInfo], limit: int) -> None:
        """A small archive can hold compressed layers, sparse files, or one layer many times."""
        for layer in _in_file_order(layers):
            file = io.BufferedReader(self._open(layer), MEGABYTE)  # type: ignore[type-var]
            for magic, compression in _OTHER_COMPRESSIONS.items():
                if file.peek(8).startswith(magic):
                    raise Refused(
                        f"{self._name}: a layer is packed with {compression}, not gzip. {_SAVE_AGAIN}"
                    )
            content = BoundedFile(file, limit)
            size = 0
            for member in walk(BoundedTar(content)):
                if (size := size + member.size + _BYTES_PER_FILE) > limit:
                    raise TooLarge
            if (limit := limit - max(size, content.length()) * layers.count(layer)) < 0:
                raise TooLarge

    def _oci_images(self) -> list[_Parts]:
        """An index may list platforms whose blobs were not saved."""
        images, paths = [], ["index.json"]
        for path in paths:
            node = self._decode(path, _OciNode)
            paths += {child.path for child in node.manifests} & self._members.keys() - set(paths)
            if node.config:
                images.append(_Parts(node.config.path, [layer.path for layer in node.layers]))
        return images

    def _find(self, path: str) -> tarfile.TarInfo:
        """A layer that occurs twice is saved once, and linked to."""
        member = self._members.get(posixpath.normpath(path))
        if member and (member.issym() or member.islnk()):
            folder = posixpath.dirname(member.name) if member.issym() else ""
            member = self._members.get(posixpath.normpath(posixpath.join(folder, member.linkname)))
        if member is None or not member.isfile():
            raise Refused(f"{self._name}: the archive has no file {quoted(path)}. {_SAVE_AGAIN}")
        return member

    def _open(self, member: tarfile.TarInfo) -> IO[bytes]:
        file = self._archive.extractfile(member)
        assert file
        return file

    def _decode(self, path: str, kind: type[Document]) -> Document:
        return msgspec.json.decode(self._documents.get(self._find(path), b""), type=kind)
