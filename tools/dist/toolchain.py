"""A pinned GCC for glibc 2.28, whose programs need only the oldest C++ runtime of the system."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.dist import downloads

GLIBC = (2, 28)

# A process must have one heap and one count of the exceptions in flight, so these come from the
# system's libstdc++. The rest is linked in, since an older system lacks much of C++20's.
_SHARED_RUNTIME = [
    "__cxa_get_globals",
    "__cxa_get_globals_fast",
    "_Znwm",
    "_Znam",
    "_ZnwmRKSt9nothrow_t",
    "_ZnamRKSt9nothrow_t",
    "_ZdlPv",
    "_ZdaPv",
    "_ZdlPvm",
    "_ZdaPvm",
]

# Bazel asks for the system's gold if the compiler takes it.
_COMPILER = """#!/bin/sh
case "$*" in *-fuse-ld=*) exit 1 ;; esac
exec {program} -shared-libgcc -L{runtime} "$@"
"""


@dataclass(frozen=True)
class Toolchain:
    machine: str
    compilers: Path  # Where conda-forge's packages are installed.
    folder: Path

    @property
    def triple(self) -> str:
        return f"{self.machine}-conda-linux-gnu"

    @property
    def sysroot(self) -> Path:
        return self.compilers / self.triple / "sysroot"

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def runtime_libraries(self) -> Path:
        return next(self.compilers.glob(f"lib/gcc/{self.triple}/*/libstdc++.so.6")).parent

    def emulator(self) -> list[str]:
        """The words that run one of its programs on the build machine."""
        if self.machine == "x86_64":
            return []
        libraries = f"LD_LIBRARY_PATH={self.runtime_libraries()}"
        return [f"qemu-{self.machine}", "-L", str(self.sysroot), "-E", libraries]


def _write_programs(toolchain: Toolchain) -> None:
    def real(name: str) -> Path:
        return toolchain.compilers / "bin" / f"{toolchain.triple}-{name}"

    runtime = toolchain.folder / "runtime"
    runtime.mkdir(parents=True)
    toolchain.program("gcc").parent.mkdir()
    for name in ("ar", "ld", "nm", "objcopy", "objdump", "ranlib", "strip"):
        toolchain.program(name).symlink_to(real(name))
    for name in ("gcc", "g++"):
        words = {"program": shlex.quote(str(real(name))), "runtime": shlex.quote(str(runtime))}
        toolchain.program(name).write_text(_COMPILER.format(**words))
        toolchain.program(name).chmod(0o755)

    stub = runtime / "libstdc++.so.6"
    subprocess.run(
        [real("gcc"), "-xc", "-", "-w", "-shared", f"-Wl,-soname,{stub.name}", "-o", stub],
        input="".join(f"void {name}(void) {{}}" for name in _SHARED_RUNTIME).encode(),
        check=True,
    )
    # With libgcc's archive first, only the unwinder comes from the system's libgcc_s.
    script = f'INPUT("{stub}" -l:libstdc++.a -lgcc AS_NEEDED(-lpthread -ldl -lrt))'
    (runtime / "libstdc++.so").write_text(script)


def set_up(cache: Path, machine: str) -> Toolchain:
    pins = downloads.packages("compilers")
    compilers = cache / f"compilers-{downloads.short_hash(pins)}"
    if not downloads.is_made(compilers):
        with downloads.making(compilers):
            downloads.install(cache, pins, compilers)
            # These files would make every program search the build machine's folder for libraries.
            for specs in compilers.glob("lib/gcc/*/*/specs"):
                specs.unlink()
    key = downloads.short_hash(pins, _SHARED_RUNTIME, _COMPILER)
    toolchain = Toolchain(machine, compilers, cache / f"toolchain-{machine}-{key}")
    if not downloads.is_made(toolchain.folder):
        with downloads.making(toolchain.folder):
            _write_programs(toolchain)
    return toolchain
