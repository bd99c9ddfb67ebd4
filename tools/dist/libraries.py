"""Builds the pinned libraries as static archives, in a folder that KILN_PREFIX can name."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.dist import downloads
from tools.dist.toolchain import Toolchain


@dataclass(frozen=True)
class Library:
    name: str
    source: str  # Its path in Debian's pool.
    sha256: str
    licence: str
    # Each is FOLDER:PATTERN, where the folder is a root of the include path.
    headers: str
    modules: str = ""  # Its names in pkg-config.
    targets: str = ""  # What CMake builds, with `settings`.
    settings: str = ""
    sources: str = ""  # What is compiled for a library without CMake.
    defines: str = ""  # For those sources and for their users.
    needs: str = ""  # Further flags of the linker.


LIBRARIES = [
    Library(
        "Abseil",
        "a/abseil/abseil_20220623.1.orig.tar.gz",
        "abfe2897f3a30edaa74bc34365afe3c2a3cd012091a97dc7e008f7016adcd5fe",
        "LICENSE",
        ".:absl/**/*.h .:absl/**/*.inc",
        "absl_statusor absl_strings absl_str_format absl_flat_hash_map absl_flat_hash_set "
        "absl_inlined_vector",
        targets="statusor hash raw_hash_set",
    ),
    Library(
        "Protocol Buffers",
        "p/protobuf/protobuf_3.21.12.orig.tar.gz",
        "930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53",
        "LICENSE",
        "src:google/**/*.h src:google/**/*.inc",
        "protobuf-lite",
        targets="libprotobuf-lite",
        settings="protobuf_BUILD_TESTS=OFF protobuf_WITH_ZLIB=OFF",
    ),
    Library(
        "Highway",
        "h/highway/highway_1.0.3.orig.tar.gz",
        "566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e",
        "LICENSE",
        ".:hwy/**/*.h",
        "libhwy",
        sources="hwy/targets.cc",
    ),
    Library(
        "gflags",
        "g/gflags/gflags_2.2.2.orig.tar.gz",
        "34af2f15cf7367513b352bdcd2493ab14ce43692d2dcd9dfc499492966c64dcf",
        "COPYING.txt",
        "out/include:gflags/*.h",
        "gflags",
        targets="gflags_static",
    ),
    Library(
        "glog",
        "g/google-glog/google-glog_0.6.0.orig.tar.gz",
        "8a83bf982f37bb70825df71a9709fa90ea9f4447fb3c099e1d720a439d88bad6",
        "COPYING",
        "out:glog/*.h src:glog/*.h",
        "libglog",
        targets="glog",
        settings="WITH_GFLAGS=OFF WITH_GTEST=OFF WITH_UNWIND=OFF WITH_SYMBOLIZE=OFF",
    ),
    Library(
        "zlib",
        "z/zlib/zlib_1.2.13.dfsg.orig.tar.bz2",
        "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
        "LICENSE",
        ".:zlib.h .:zconf.h",
        "zlib",
        sources="adler32.c crc32.c deflate.c inf*.c trees.c zutil.c",
    ),
    Library(
        "libzip",
        "libz/libzip/libzip_1.7.3.orig.tar.xz",
        "a60473ffdb7b4260c08bfa19c2ccea0438edac11193c3afbbb1f17fbcf6c6132",
        "LICENSE",
        "lib:zip.h out:zipconf.h",
        "libzip",
        targets="zip",
        settings="ENABLE_BZIP2=OFF ENABLE_LZMA=OFF ENABLE_GNUTLS=OFF ENABLE_MBEDTLS=OFF "
        "ENABLE_OPENSSL=OFF BUILD_TOOLS=OFF BUILD_REGRESS=OFF BUILD_EXAMPLES=OFF BUILD_DOC=OFF "
        "ZLIB_LIBRARY={prefix}/lib/libzlib.a ZLIB_INCLUDE_DIR={prefix}/include",
        needs="-lzlib",
    ),
    Library(
        "inih",
        "libi/libinih/libinih_59.orig.tar.gz",
        "062279922805f5e9a369551a08d5ddb506140fe50774183ffdbb7c22bb97e3f4",
        "LICENSE.txt",
        "cpp:INIReader.h .:ini.h",
        "inih INIReader",
        sources="ini.c cpp/INIReader.cpp",
        defines="-DINI_MAX_LINE=16384 -DINI_ALLOW_MULTILINE=0",
    ),
    Library(
        "xxHash",
        "x/xxhash/xxhash_0.8.1.orig.tar.gz",
        "3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c",
        "LICENSE",
        ".:xxhash.h",
        "libxxhash",
        sources="xxhash.c",
    ),
    Library(
        "Eigen",
        "e/eigen3/eigen3_3.4.0.orig.tar.bz2",
        "b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626",
        "COPYING.MPL2",
        ".:Eigen/**/* .:unsupported/Eigen/**/*",
        "eigen3",
    ),
    Library(
        "JSON for Modern C++",
        "n/nlohmann-json3/nlohmann-json3_3.11.2.orig.tar.gz",
        "d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273",
        "LICENSE.MIT",
        "include:nlohmann/**/*",
        "nlohmann_json",
    ),
    Library(
        "ONNX",
        "o/onnx/libonnx-dev_1.12.0-2+b4_amd64.deb",
        "36d6c6a92f174987e0bb8e083ae35f4ca6bba642137ada19d62278890ab39764",
        "usr/share/doc/libonnx-dev/copyright",
        "usr/include:onnx/onnx.proto",
    ),
]

# Abseil and glog rely on includes that GCC's headers no longer make.
_FLAGS = "-O2 -DNDEBUG -fPIC -w -ffunction-sections -fdata-sections"
_CXX_FLAGS = f"{_FLAGS} -std=c++20 -include cstdint"


def _run(*words: object, cwd: Path) -> None:
    result = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{result.stdout}{result.stderr}dist: {words[0]} failed in {cwd}")


def _compile(library: Library, source: Path, toolchain: Toolchain, prefix: Path) -> list[Path]:
    """Gives the object files. No path of the build machine gets into them."""
    out, relative = source / "out", f"-ffile-prefix-map={source}=."
    out.mkdir()
    for file in (file for pattern in library.sources.split() for file in source.glob(pattern)):
        flags = (_FLAGS if file.suffix == ".c" else _CXX_FLAGS).split()
        _run(
            toolchain.program("gcc"),
            *flags,
            *library.defines.split(),
            relative,
            "-I..",
            "-c",
            file,
            cwd=out,
        )
    if library.targets:
        settings = [
            "CMAKE_SYSTEM_NAME=Linux",
            f"CMAKE_SYSTEM_PROCESSOR={toolchain.machine}",
            f"CMAKE_C_COMPILER={toolchain.program('gcc')}",
            f"CMAKE_CXX_COMPILER={toolchain.program('g++')}",
            f"CMAKE_C_FLAGS={_FLAGS} {relative}",
            f"CMAKE_CXX_FLAGS={_CXX_FLAGS} {relative}",
            *["CMAKE_CXX_STANDARD=20", "BUILD_SHARED_LIBS=OFF", "BUILD_TESTING=OFF"],
            *(setting.format(prefix=prefix) for setting in library.settings.split()),
        ]
        _run("cmake", "..", *(f"-D{setting}" for setting in settings), cwd=out)
        _run("make", f"-j{os.cpu_count()}", *library.targets.split(), cwd=out)
    return sorted(out.rglob("*.o"))


def _write_module(prefix: Path, name: str, linked: str = "", defines: str = "") -> None:
    text = f"includedir={prefix}/include\nName: {name}\nDescription:\nVersion: 0\n"
    text += f"Cflags: {defines}\nLibs: {linked}\n"
    (prefix / f"lib/pkgconfig/{name}.pc").write_text(text)


def _add(library: Library, source: Path, toolchain: Toolchain, prefix: Path) -> None:
    if library.name == "Abseil":
        # Plugins call Kiln's Abseil, so its symbols stay visible, under names that no other has.
        options = source / "absl/base/options.h"
        pattern = r"(#define ABSL_OPTION_INLINE_NAMESPACE_NAME) \w+"
        options.write_text(re.sub(pattern, r"\1 in_kiln", options.read_text()))
    objects = _compile(library, source, toolchain, prefix)
    for root, _, pattern in (entry.partition(":") for entry in library.headers.split()):
        for file in filter(Path.is_file, (source / root).glob(pattern)):
            target = prefix / "include" / file.relative_to(source / root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    modules = library.modules.split()
    for module in modules:
        _write_module(prefix, module)
    if objects:
        # As one object, a library is linked whole, so a plugin also finds what Kiln does not call.
        _run(toolchain.program("ld"), "-r", "-o", "whole.o", *objects, cwd=source)
        archive = prefix / f"lib/lib{modules[0]}.a"
        _run(toolchain.program("ar"), "rcsD", archive, "whole.o", cwd=source)
        linked = f"-L{prefix}/lib -l{modules[0]} {library.needs}"
        _write_module(prefix, modules[0], linked, library.defines)


def _notice(name: str, licence: Path) -> str:
    return f"{'=' * 80}\n{name}\n{'=' * 80}\n\n{licence.read_text()}\n"


def build(cache: Path, toolchain: Toolchain) -> Path:
    """Gives the folder. It also holds THIRD_PARTY_NOTICES."""
    pins = downloads.packages("pybind11")
    key = downloads.short_hash(LIBRARIES, _CXX_FLAGS, pins, toolchain.folder.name)
    prefix = cache / f"libraries-{toolchain.machine}-{key}"
    if downloads.is_made(prefix):
        return prefix
    archives = [downloads.from_pool(cache, each.source, each.sha256) for each in LIBRARIES]
    pybind11 = downloads.download(cache, pins[0])
    with downloads.making(prefix):
        for folder in ("bin", "lib/pkgconfig"):
            (prefix / folder).mkdir(parents=True)
        (prefix / "bin/protoc").symlink_to(toolchain.compilers / "bin/protoc")
        notices = "Kiln's programs and libraries hold code from these projects.\n\n"
        shutil.copytree(pybind11 / "include/pybind11", prefix / "include/pybind11")
        _write_module(prefix, "pybind11")
        notices += _notice(f"pybind11 {pins[0].version}", pybind11 / "info/licenses/LICENSE")
        exception = toolchain.compilers / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION"
        notices += _notice("GCC's runtime libraries", exception)
        for library, archive in zip(LIBRARIES, archives, strict=True):
            print(f"dist: building {library.name} for {toolchain.machine}", file=sys.stderr)
            with tempfile.TemporaryDirectory() as scratch:
                source = Path(scratch, "source")
                downloads.unpack(archive, source)
                _add(library, source, toolchain, prefix)
                version = re.findall(r"_([\d.]*\d)", archive.name)[0]
                notices += _notice(f"{library.name} {version}", source / library.licence)
        (prefix / "THIRD_PARTY_NOTICES").write_text(notices)
    return prefix
