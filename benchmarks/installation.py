"""Install lowcount as users do, and run the demo outside the checkout, from a folder that cannot be written to.

python benchmarks/installation.py [--python PYTHON ...] [--routes wheel git oldest] [--user NAME]

`wheel` is built from the working tree, `git` is the last commit, and `oldest` is the wheel with the lowest version of
each dependency that pyproject.toml allows (these need Python 3.11). The routes of one Python share its environment,
but none has another's compiled code. Root can write anywhere, so it must name a `--user` who can run each Python.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
import zipfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
MAX_WHEEL_MB = 15

WITHOUT_EXTRAS = [
    "--help",
    "gamma assay --help",
    "gamma assay sample.n42 --calibration gamma.cal --method compton-net --mass 1kg --waste iaea",
    "tritium assay frames --blank blank-frames --setup tritium.toml --classifier cnn",
]
NEEDING_EXTRAS = [
    ("train", "gamma train --calibration gamma.cal -o gamma.model"),
    ("train", "tritium train -o tritium.model"),
    ("cluster", "tritium efficiency --scheduler="),
    ("geant4", "tritium efficiency --engine geant4"),
]


def output_of(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", **options)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout + done.stderr


def build_wheel(folder):
    """It must hold each file of the package that git knows, and no other."""
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    if differing := packed ^ set(output_of("git", "ls-files", cwd=ROOT / "src").splitlines()):
        sys.exit(f"Either in the wheel or in git, but not in both: {sorted(differing)}")
    if (megabytes := wheel.stat().st_size / 1e6) >= MAX_WHEEL_MB:
        sys.exit(f"The wheel has {megabytes:.1f} MB")
    others = sum(not name.endswith(".py") for name in packed)
    print(f"The wheel has {megabytes:.1f} MB: {len(packed) - others} modules and {others} other files.\n")
    return wheel


class Environment:
    def __init__(self, python, folder, user):
        output_of(python, "-m", "venv", folder)
        self.folder, self.user = folder, user
        scripts = folder / ("Scripts" if os.name == "nt" else "bin")
        self.python, self.command = scripts / "python", scripts / "lowcount"
        self.version = output_of(self.python, "--version").split()[1]

    def install(self, requirements):
        output_of(self.python, "-m", "pip", "uninstall", "--yes", "lowcount")
        output_of(self.python, "-m", "pip", "install", *requirements)
        output_of(self.python, "-c", "import torch", status=1)

    @contextmanager
    def read_only(self):
        modes = {path: path.stat().st_mode for path in self.folder.rglob("*") if not path.is_symlink()}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        try:
            yield
        finally:
            for path, mode in modes.items():
                path.chmod(mode)
        if added := [path for path in self.folder.rglob("*") if path not in modes and not path.is_symlink()]:
            sys.exit(f"The installation was not read-only: {added[0]} is new")

    def run(self, arguments, home, folder=".", status=0):
        """`lowcount`, for a user who has this home and no settings."""
        settings = ("LOWCOUNT", "NUMBA", "PYTHON", "XDG", "OMP", "OPENBLAS")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
        options = {"cwd": home / folder, "env": variables | {"HOME": str(home)}, "user": self.user}
        return output_of(self.command, *arguments.split(), status=status, **options)


def timed_demo(environment, home):
    started, before = time.perf_counter(), os.times()
    environment.run("demo", home)
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{time.perf_counter() - started:.1f} ({cpu_s:.1f})"


def check_commands(environment, home):
    for arguments in WITHOUT_EXTRAS:
        environment.run(arguments, home, "lowcount-demo")
    for extra, arguments in NEEDING_EXTRAS:
        said = environment.run(arguments, home, "lowcount-demo", status=2)
        names = [requirement.partition(">")[0] for requirement in PROJECT["optional-dependencies"][extra]]
        if " -m pip install " not in said or not all(f'"{name}' in said for name in names):
            sys.exit(f"`lowcount {arguments}` does not say how to install the extra '{extra}':\n{said}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", nargs="+", default=[sys.executable])
    parser.add_argument("--routes", nargs="+", choices=["wheel", "git", "oldest"], default=["wheel", "git"])
    parser.add_argument("--user", help="who runs the commands")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="lowcount é ") as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        wheel = build_wheel(scratch)
        routes = {
            "wheel": [wheel],
            "git": [f"git+{ROOT.as_uri()}"],
            "oldest": [wheel, *(requirement.replace(">=", "==") for requirement in PROJECT["dependencies"])],
        }
        print("| Python | Route | First demo, s (CPU) | Later demo, s (CPU) |\n|---|---|---|---|", flush=True)
        for number, python in enumerate(options.python):
            environment = Environment(python, scratch / f"environment {number}", options.user)
            for route in (route for route in routes if route in options.routes):
                environment.install(routes[route])
                home = scratch / f"home {number} {route}"
                home.mkdir()
                if options.user:
                    shutil.chown(home, options.user)
                with environment.read_only():
                    first, later = timed_demo(environment, home), timed_demo(environment, home)
                    print(f"| {environment.version} | {route} | {first} | {later} |", flush=True)
                    check_commands(environment, home)
    print("\nThe packaged models run without PyTorch, and each missing extra names its install command.")


if __name__ == "__main__":
    main()
