"""The pinned packages and sources of a release build. Each is checked against its SHA-256."""

import functools
import hashlib
import json
import shutil
import subprocess
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Package(NamedTuple):
    use: str
    platform: str
    name: str
    version: str
    build: str
    sha256: str


def packages(use: str) -> list[Package]:
    lines = Path(__file__).with_name("packages.txt").read_text().splitlines()
    return [Package(*line.split()) for line in lines if line.startswith(f"{use} ")]


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def is_made(folder: Path) -> bool:
    return (folder / "complete").exists()


@contextmanager
def making(folder: Path) -> Iterator[None]:
    """Clears what an interrupted build left, and marks the folder once it is whole."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    yield
    (folder / "complete").touch()


def _fetch(cache: Path, name: str, sha256: str, folder_url: Callable[[], str]) -> Path:
    file = cache / "downloads" / name
    if not file.exists():
        url = f"{folder_url()}/{name}"
        try:
            with urllib.request.urlopen(url) as response:
                content = response.read()
        except OSError as error:
            raise SystemExit(f"dist: cannot fetch {url}: {error}") from None
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    if (found := hashlib.sha256(file.read_bytes()).hexdigest()) != sha256:
        file.unlink()
        raise SystemExit(f"dist: {name} has the SHA-256 {found}, but is pinned to {sha256}")
    return file


def _output(*words: str | Path) -> str:
    if not shutil.which(words[0]):
        raise SystemExit(f"dist: {words[0]} is missing, and fetches what a release is built with")
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def _conda_forge() -> str:
    """The address at which this machine's micromamba finds the channel."""
    search = ["search", "--json", "--override-channels", "--channel=conda-forge", "tzdata"]
    url: str = json.loads(_output("micromamba", *search))["result"]["pkgs"][0]["url"]
    return url.rsplit("/", 2)[0]


def _package_file(cache: Path, pin: Package) -> Path:
    name = f"{pin.name}-{pin.version}-{pin.build}.conda"
    return _fetch(cache, name, pin.sha256, lambda: f"{_conda_forge()}/{pin.platform}")


def download(cache: Path, pin: Package) -> Path:
    """Gives the package's unpacked folder."""
    folder = cache / f"{pin.name}-{pin.version}-{pin.sha256[:12]}"
    if not is_made(folder):
        with making(folder):
            _output("micromamba", "package", "extract", _package_file(cache, pin), folder)
    return folder


def install(cache: Path, pins: list[Package], prefix: Path) -> None:
    files = [_package_file(cache, pin) for pin in pins]
    # It would warn that it has no checksums for the files, which are checked already.
    flags = ["--yes", "--always-copy", "--log-level=error", f"--prefix={prefix}"]
    _output("micromamba", "create", *flags, *files)


def debian_mirror() -> str:
    """The one that this machine's apt uses."""
    mirrors = _output("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise SystemExit("dist: apt knows no Debian mirror; run apt-get update")
    return mirrors[0]


def from_pool(cache: Path, path: str, sha256: str) -> Path:
    """Debian's pool has each project's own source archive."""
    folder, _, name = path.rpartition("/")
    return _fetch(cache, name, sha256, lambda: f"{debian_mirror()}pool/main/{folder}")


def unpack(archive: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    if archive.suffix == ".deb":
        subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
    else:
        subprocess.run(["tar", "-xf", archive, "-C", folder, "--strip-components=1"], check=True)
