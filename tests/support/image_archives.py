"""Image archives, put together without an engine."""

import gzip
import hashlib
import io
import json
import platform
import tarfile

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


class OwnersOnly(bytes):
    """The content of a file that only root may read or run."""


def tar_of(files):
    """By name, the bytes of a file, None for a folder, or the text of a symbolic link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            header = tarfile.TarInfo(name)
            header.mode = 0o700 if isinstance(content, OwnersOnly) else 0o777
            if isinstance(content, bytes):
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))
            else:
                header.type, header.linkname = (
                    (tarfile.SYMTYPE, content) if content else (tarfile.DIRTYPE, "")
                )
                archive.addfile(header)
    return buffer.getvalue()


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def image_config(layers, architecture=ARCHITECTURE, **settings):
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    config = {"Cmd": ["/model"], **settings}
    return json.dumps(
        {"architecture": architecture, "os": "linux", "rootfs": rootfs, "config": config}
    ).encode()


def docker_files(layers, tags=(), **settings):
    """What `docker save` writes up to version 24."""
    config = image_config(layers, **settings)
    names = [f"{digest(layer)[7:]}/layer.tar" for layer in layers]
    manifest = [{"Config": f"{digest(config)[7:]}.json", "RepoTags": list(tags), "Layers": names}]
    return {
        **dict(zip(names, layers, strict=True)),
        manifest[0]["Config"]: config,
        "manifest.json": json.dumps(manifest).encode(),
    }


def oci_files(layers, architectures=(ARCHITECTURE,), **settings):
    """A pure OCI layout with gzipped layers, an index inside its index, and a platform that was not saved."""
    files = {}

    def blob(content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        files[f"blobs/sha256/{digest(data)[7:]}"] = data
        return {"digest": digest(data), "size": len(data)}

    packed = [blob(gzip.compress(layer, 1)) for layer in layers]
    manifests = [
        blob({"schemaVersion": 2, "config": blob(image_config(layers, one, **settings)), "layers": packed})
        for one in architectures
    ]
    inner = blob({"schemaVersion": 2, "manifests": [*manifests, {"digest": digest(b"absent")}]})
    return {**files, "index.json": json.dumps({"manifests": [inner]}).encode(), "oci-layout": b"{}"}


def write_archive(path, files, *, gzipped=False):
    data = tar_of(files)
    path.write_bytes(gzip.compress(data, 1) if gzipped else data)
    return path
