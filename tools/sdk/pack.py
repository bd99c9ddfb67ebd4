"""Packs built files as the tarball or the wheel."""

import base64
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

Files = dict[str, bytes]

# Every Linux with a C++ compiler has these, and they must match its own.
SYSTEM = re.compile(r"lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+)\.so|ld-linux")

METADATA = """Metadata-Version: 2.1
Name: kiln
Version: {version}
Summary: Compiles and runs models for tile-based NPUs
Requires-Python: >=3.10
Requires-Dist: numpy>=1.24
"""
WHEEL = "Wheel-Version: 1.0\nGenerator: kiln\nRoot-Is-Purelib: false\nTag: {tag}\n"
ENTRY_POINTS = "[console_scripts]\nkiln = kiln.__main__:main\n"


def read_listing(listing: Path, root: Path) -> dict[str, Path]:
    """The file for each place, from what contents.bzl writes."""
    return {place: root / path for place, path in json.loads(listing.read_text()).items()}


def is_binary(place: str) -> bool:
    return place.endswith((".so", "bin/kiln"))


def read_files(places: dict[str, Path], version: str, machine: str) -> Files:
    """Fills in the templates, whose names end in .in."""
    files = {}
    for place, source in places.items():
        content = source.read_bytes()
        if place.endswith(".in"):
            content = content.replace(b"@VERSION@", version.encode())
            content = content.replace(b"@MACHINE@", machine.encode())
        files[place.removesuffix(".in")] = content
    return files


def needed_by(binary: Path) -> dict[str, Path]:
    listing = subprocess.run(["ldd", binary], check=True, capture_output=True, text=True).stdout
    found = re.findall(r"(\S+) => (/\S+)", listing)
    return {name: Path(path) for name, path in found if not SYSTEM.match(name)}


def _mode(place: str) -> int:
    return 0o755 if is_binary(place) else 0o644


def write_tarball(output: Path, files: Files) -> None:
    with gzip.GzipFile(output, "wb", 6, mtime=0) as packed, tarfile.open(None, "w", packed) as tar:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(f"kiln-sdk/{name}")
            entry.size, entry.mode = len(content), _mode(name)
            tar.addfile(entry, io.BytesIO(content))


def write_wheel(output: Path, files: Files) -> None:
    """The file's name gives the version and the tag."""
    _, version, tag = output.stem.split("-", 2)
    info = f"kiln-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": METADATA.format(version=version).encode(),
        f"{info}/WHEEL": WHEEL.format(tag=tag).encode(),
        f"{info}/entry_points.txt": ENTRY_POINTS.encode(),
    }
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(output, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | _mode(name)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def pack_for_this_machine(output: Path, version: str, listing: Path) -> None:
    """Adds the shared libraries of this machine that the files need."""
    is_wheel = output.suffix == ".whl"
    folder = "kiln/lib" if is_wheel else "lib"
    places = read_listing(listing, Path())
    for place in list(filter(is_binary, places)):
        places |= {f"{folder}/{name}": path for name, path in needed_by(places[place]).items()}
    write = write_wheel if is_wheel else write_tarball
    write(output, read_files(places, version, platform.machine()))


if __name__ == "__main__":
    pack_for_this_machine(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
