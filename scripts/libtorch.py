"""Prints the folder that holds libtorch, after unpacking it from PyTorch's wheel if it is missing.

The folder appears by one rename, so an interrupted run leaves nothing that looks finished.
POSTEDIT_LIBTORCH=cpu or =cuda overrides the choice of build.
"""

import fcntl
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

VERSION = "2.9.0"
# The x86-64 wheel's libtorch_cpu.so links these two, even where there is no GPU.
CUDA_STUBS = ["nvidia-cuda-runtime-cu12==12.8.90", "nvidia-cuda-cupti-cu12==12.8.90"]
CPU_LIBRARIES = {"libtorch_cpu.so", "libc10.so", "libgomp.so.1", "libcudart.so.12", "libcupti.so.12"}
LINUX_X86 = sys.platform == "linux" and platform.machine() == "x86_64"


def say(message):
    print(f"postedit: {message}", file=sys.stderr, flush=True)


def pip(*arguments):
    # Only the C++ half of the wheel is used, so the local Python's version does not matter.
    any_python = ["--only-binary=:all:", "--python-version=3.11"]
    command = [sys.executable, "-m", "pip", *map(str, arguments), *any_python]
    if subprocess.run(command, stdout=sys.stderr).returncode != 0:
        sys.exit(f"postedit: pip could not fetch libtorch. Try again, or set LIBTORCH to a copy of version {VERSION}.")


def has_nvidia_driver():
    drivers = ["/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so.1"]
    return LINUX_X86 and any(map(os.path.exists, drivers))


def unpack_cpu(wheels, into):
    pip("download", "--no-deps", "--dest", wheels, f"torch=={VERSION}", *(CUDA_STUBS if LINUX_X86 else []))
    say("unpacking")
    lib = into / "torch" / "lib"
    lib.mkdir(parents=True)
    for wheel in wheels.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                other_library = not LINUX_X86 and name.startswith(("torch/lib/", "torch.libs/"))
                if name.startswith("torch/include/") or other_library:
                    archive.extract(name, into)
                elif Path(name).name in CPU_LIBRARIES:
                    with archive.open(name) as packed, open(lib / Path(name).name, "wb") as file:
                        shutil.copyfileobj(packed, file)
    if LINUX_X86:
        # The wheel's own libtorch.so would pull in the CUDA libraries.
        (lib / "libtorch.so").symlink_to("libtorch_cpu.so")


def main():
    build = os.environ.get("POSTEDIT_LIBTORCH") or ("cuda" if has_nvidia_driver() else "cpu")
    if build not in ("cpu", "cuda"):
        sys.exit(f"postedit: POSTEDIT_LIBTORCH must be cpu or cuda, not {build!r}.")
    # Not a cache folder: installed binaries need it for as long as they live.
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share").resolve() / "postedit-libtorch"
    folder = home / f"{VERSION}-{build}"
    if not folder.exists():
        home.mkdir(parents=True, exist_ok=True)
        with open(home / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                fetch(build, folder)
    print(folder / "torch")


def fetch(build, folder):
    say(f"fetching libtorch {VERSION} ({build} build, about {4 if build == 'cuda' else 1} GB to download), once, into {folder}")
    scratch = folder.with_name("unfinished")
    shutil.rmtree(scratch, ignore_errors=True)
    if build == "cuda":
        pip("install", "--no-compile", "--target", scratch / "tree", f"torch=={VERSION}")
    else:
        unpack_cpu(scratch / "wheels", scratch / "tree")
    (scratch / "tree").rename(folder)
    shutil.rmtree(scratch)
    say("libtorch is ready")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("postedit: interrupted. The next run starts over.")
