"""The pip build. It generates the messages with the CMake project that colcon builds."""

import hashlib
import importlib.metadata
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

from packaging.markers import Marker
from packaging.tags import sys_tags
from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

ROOT = Path(__file__).resolve().parent
PACKAGE = "dep_controller"
GENERATED = ("msg/*.py*", "srv/*.py*", "_lib/*", "*.so")
INPUTS = ("msg/*.msg", "srv/*.srv", "requirements/ros*", "CMakeLists.txt", "setup.py")
FINGERPRINT = "_lib/fingerprint"

SOURCED_ROS = [Path(p) for p in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if p]
WHEELS_EXIST = (
    "sys_platform == 'linux' and platform_machine == 'x86_64'"
    " and implementation_name == 'cpython' and python_version < '3.15'"
)


def requirements(name: str) -> list[str]:
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def ros_wheels_fit() -> bool:
    # No marker can speak of the C library or of a free-threaded Python.
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python}-{python}-manylinux_2_28_x86_64"
    return Marker(WHEELS_EXIST).evaluate() and tag in map(str, sys_tags())


def reason_to_skip() -> str | None:
    """Why the messages cannot be generated here. With no reason, a failure stops the install."""
    if os.environ.get("DEP_SKIP_MESSAGES") == "1":
        return "DEP_SKIP_MESSAGES=1 was set"
    if sys.platform != "linux" or not (SOURCED_ROS or ros_wheels_fit()):
        return (
            f"there is no ROS for pip to build against on {platform.system()} "
            f"{platform.machine()} with Python {platform.python_version()}"
        )
    for language, variable, default in (("C", "CC", "cc"), ("C++", "CXX", "c++")):
        compiler = shlex.split(os.environ.get(variable) or default)[0]
        if not shutil.which(compiler):
            return f"the {language} compiler '{compiler}' was not found"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "Python's headers were not found (python3-dev on Debian and Ubuntu)"
    return None


SKIPPED = reason_to_skip()


def build_requirements() -> list[str]:
    if SKIPPED:
        return []
    tools = ["cmake>=3.20,<4", "ninja", "numpy", "catkin-pkg"]
    if SOURCED_ROS:
        # pip hides the system's copies. Jazzy's templates are written for EmPy 3.
        return [*tools, "empy<4", "lark", "pyyaml"]
    return tools + requirements("ros-build")


def ros_prefixes() -> list[Path]:
    if SOURCED_ROS:
        return SOURCED_ROS
    # Not sys.prefix: pip keeps build requirements in a folder of their own.
    site_packages = importlib.metadata.distribution("ros-ament-cmake").locate_file("")
    return [Path(str(site_packages)).parents[2]]


def cmake_environment() -> dict[str, str]:
    prefixes = ros_prefixes()
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    sites = [prefix / "lib" / python / "site-packages" for prefix in prefixes]
    bundled = [folder for site in sites for folder in site.glob("ros_*.libs")]
    additions = {
        "AMENT_PREFIX_PATH": prefixes,
        "CMAKE_PREFIX_PATH": prefixes,
        "LD_LIBRARY_PATH": [prefix / "lib" for prefix in prefixes] + bundled,
        "PYTHONPATH": sites,
    }
    environment = dict(os.environ)
    for name, paths in additions.items():
        environment[name] = os.pathsep.join(filter(None, [*map(str, paths), os.environ.get(name)]))
    return environment


def generate(work: Path) -> Path:
    """Build the messages under `work`, and return a folder laid out like the package."""
    build, prefix = work / "build", work / "install"
    configure = [
        *("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-Wno-dev"),
        "-DDEP_FOR_WHEEL=ON",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        "-DPYTHON_INSTALL_DIR=python",
        f"-DPython3_EXECUTABLE={sys.executable}",
    ]
    try:
        for command in (configure, ["cmake", "--build", build, "--target", "install"]):
            subprocess.run(command, env=cmake_environment(), check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ExecError(
            "Generating the ROS messages failed; the cause is above. To install the rule and "
            "the simulator without the ROS nodes, set DEP_SKIP_MESSAGES=1."
        ) from error
    package = prefix / "python" / PACKAGE
    (package / "_lib").mkdir()
    for library in (prefix / "lib").glob("*.so"):
        library.rename(package / "_lib" / library.name)
    (package / FINGERPRINT).write_text(fingerprint())
    return package


def write_placeholders(work: Path) -> Path:
    """pip hides a build's output, so the reason is also given where the messages are missed."""
    notice = f"{PACKAGE} was installed without its ROS messages, because {SKIPPED}."
    print(f"warning: {notice}", file=sys.stderr)
    for name in ("msg", "srv"):
        (work / name).mkdir()
        (work / name / "__init__.py").write_text(
            f"raise ModuleNotFoundError({notice!r}, name=__name__)\n"
        )
    return work


def matching(folder: Path, patterns: tuple[str, ...]) -> set[Path]:
    return {path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern)}


def fingerprint() -> str:
    digest = hashlib.sha256(repr((sys.version, SOURCED_ROS, SKIPPED)).encode())
    for path in sorted(matching(ROOT, INPUTS)):
        digest.update(bytes(path) + (ROOT / path).read_bytes())
    return digest.hexdigest()


def replace_generated(source: Path, target: Path) -> None:
    """Swap files in by renaming: writing into a loaded library would crash its process."""
    fresh = matching(source, GENERATED)
    # An __init__.py follows what it imports, and the fingerprint vouches for all the rest.
    for path in sorted(fresh, key=lambda p: (p == Path(FINGERPRINT), p.name == "__init__.py")):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        partial = target / path.with_name(f".{os.getpid()}.{path.name}")
        shutil.copy(source / path, partial)
        partial.replace(target / path)
    for path in matching(target, GENERATED) - fresh:
        (target / path).unlink()


class BuildSources(build_py):
    def run(self) -> None:
        # Otherwise a module deleted since the last build would stay in the wheel.
        shutil.rmtree(Path(self.build_lib, PACKAGE), ignore_errors=True)
        super().run()
        if SKIPPED:
            self.run_command("build_ext")


class BuildMessages(build_ext):
    def run(self) -> None:
        editable = self.editable_mode or self.get_finalized_command("build_py").editable_mode
        # A checkout hides any installed copy of the package, so it needs the messages itself.
        target = Path(ROOT if editable or self.inplace else self.build_lib, PACKAGE)
        stamp = target / FINGERPRINT
        if stamp.exists() and stamp.read_text() == fingerprint():
            return
        with tempfile.TemporaryDirectory() as work:
            build = write_placeholders if SKIPPED else generate
            replace_generated(build(Path(work)), target)


class DistributionWithMessages(Distribution):
    def has_ext_modules(self) -> bool:
        return not SKIPPED


setup(
    version=ET.parse(ROOT / "package.xml").findtext("version"),
    distclass=DistributionWithMessages,
    cmdclass={"build_py": BuildSources, "build_ext": BuildMessages},
    setup_requires=build_requirements(),
    extras_require={
        # The wheels must never be installed over a sourced ROS.
        "ros": [] if SOURCED_ROS else [f"{pin}; {WHEELS_EXIST}" for pin in requirements("ros")],
        "dev": requirements("dev"),
    },
)
