"""Time every command and its Python function, cold and warm, at three sizes, beside the peers that are installed.

    python benchmarks/speed.py [ROW...] [--peer-python PYTHON] [--g4ref PROGRAM] [--into docs/performance.md]

ROW is a part of a row's name, such as "gamma assay". The table is Markdown, and docs/performance.md explains it.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil
from speed_peers import timed
from speed_tasks import CAVE, MEASURED, TASKS, USUAL, emptied

from lowcount.core.files import write_text

HERE = Path(__file__).resolve().parent
COMMAND = sys.executable, "-c", "from lowcount.cli.main import run; run()"
SIZES = "small", "usual", "large"
COLUMNS = (
    *("Task", "Size", "First run", "Command", "Peak MB"),
    *("Function, cold", "Function, warm", "Large / usual", "Peers' CPU (over lowcount's)"),
)
TABLE = re.compile(r"^\| Task \| Size \|.*\n(?:\|.*\n)+", re.MULTILINE)


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    last_line: str


def children_cpu_s():
    return sum(os.times()[2:4])


def cpu_s():
    return time.process_time() + children_cpu_s()


def run(command, options, **variables):
    """Run a process in the folder of inputs. Its memory, with that of its workers, is read twenty times a second."""
    emptied(options.folder / "out")
    environment = os.environ | {"LOWCOUNT_CACHE": str(options.folder / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    clock = children_cpu_s if options.cpu else time.perf_counter
    peaks, ended, start = [0], Event(), clock()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=options.folder, env=environment | variables, **streams) as process:

        def watch():
            while not ended.wait(0.05 if len(peaks) > 5 else 0.01):
                with suppress(psutil.Error):
                    peaks.append(sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))

        Thread(target=watch, daemon=True).start()
        out, err = process.communicate()
        ended.set()
    if process.returncode:
        raise ChildProcessError(err.strip().rpartition("\n")[2])
    return Finished(clock() - start, max(peaks) / 1e6, out.strip().rpartition("\n")[2])


def words(template, size, options):
    values = {"n": size, "usual": USUAL, "cave": CAVE, "measured": MEASURED, "g4ref": options.g4ref}
    return [word.format(**values) for word in template.split()]


def chosen_sizes(task, options):
    """The sizes by name, and the name of the one that is also timed cold."""
    named = dict(zip(SIZES[len(task.sizes) < 3 :], task.sizes, strict=False))
    chosen = {name: size for name, size in named.items() if name in options.sizes} or {"usual": named["usual"]}
    return chosen, "usual" if "usual" in chosen else next(iter(chosen))


def time_function(task, options):
    """In a new process: the first call, imports included, and then at each size the least time and CPU time."""
    (sizes, main), clock = chosen_sizes(task, options), cpu_s if options.cpu else time.perf_counter
    warm, used = {}, []

    def call(size):
        emptied("out")
        start = cpu_s()
        task.call(size)
        used.append(cpu_s() - start)

    cold = timed(partial(call, sizes[main]), most=1, clock=clock)
    for name, size in sizes.items():
        task.load(size)
        used.clear()
        warm[name] = timed(partial(call, size), clock=clock), min(used)
    print("\n", json.dumps([cold, warm]))


def first_run(command, options):
    """With nothing compiled and no simulation cached. What it simulates is kept for the later runs."""
    with tempfile.TemporaryDirectory() as compiled, tempfile.TemporaryDirectory() as cache:
        seconds = run(command, options, NUMBA_CACHE_DIR=compiled, LOWCOUNT_CACHE=cache).seconds
        shutil.copytree(cache, options.folder / "cache", dirs_exist_ok=True)
    return seconds


def of_peer(peer, size, own_cpu_s, options):
    name = peer.split()[0].partition("_")[0].replace("geant4", "Geant4")
    try:
        finished = run([options.peer_python, HERE / "speed_peers.py", *words(peer, size, options)], options)
    except ChildProcessError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return f"{name} did not run"
    seconds = float(finished.last_line)
    return f"{name} {short(seconds)} ({short(seconds / own_cpu_s)}x)"


def short(number):
    return "" if number is None else f"{number:.0f}" if number >= 10 else f"{number:#.2g}"


def rows(task, options):
    (sizes, main), first, cold, warm = chosen_sizes(task, options), None, None, {}
    command, comma, details = task.name.partition(",")
    if task.inputs and not (options.folder / f"{task.inputs}.made").exists():
        run([sys.executable, HERE / "speed_inputs.py", str(options.seed), task.inputs], options)
        (options.folder / f"{task.inputs}.made").touch()
    if task.command and (options.first == "all" or (options.first == "some" and task.met_first)):
        first = first_run([*COMMAND, *words(task.command, sizes[main], options)], options)
    if task.call:
        settings = ["--sizes", ",".join(options.sizes), *["--cpu"] * options.cpu]
        of_function = run([sys.executable, HERE / "speed.py", f"--function={task.name}", *settings], options)
        cold, warm = json.loads(of_function.last_line)
    for index, (name, size) in enumerate(sizes.items()):
        whole = run([*COMMAND, *words(task.command, size, options)], options) if task.command else None
        seconds, own_cpu_s = warm.get(name, (None, None))
        peers = [peer for peer, number in task.peers.items() if size in task.sizes[:number]]
        yield (
            "" if index else f"`{command}`{comma}{details}",
            f"{size:,} {task.unit}" if size else "",
            short(first if name == main else None),
            short(whole and whole.seconds),
            short(whole.megabytes if whole else of_function.megabytes if index == len(sizes) - 1 else None),
            short(cold if name == main else None),
            short(seconds),
            short(seconds / warm["usual"][0]) if name == "large" and "usual" in warm else "",
            ", ".join(of_peer(peer, size, own_cpu_s, options) for peer in peers),
        )


def table(tasks, options):
    """The lines of the table, as they are measured."""
    yield f"| {' | '.join(COLUMNS)} |\n|---|---|{'--:|' * (len(COLUMNS) - 3)}---|"
    for task in tasks:
        try:
            yield from (f"| {' | '.join(row)} |" for row in rows(task, options))
        except ChildProcessError as error:
            print(f"{task.name}: {error}", file=sys.stderr)
            yield f"| {task.name} | failed {'| ' * (len(COLUMNS) - 2)}|"


def parsed():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--sizes", type=lambda text: text.split(","), default=SIZES, help=",".join(SIZES))
    parser.add_argument("--first", choices=("none", "some", "all"), default="some", help="which first runs to time")
    parser.add_argument("--cpu", action="store_true", help="give CPU time in place of elapsed time")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated inputs")
    parser.add_argument("--folder", type=Path, help="keep the inputs here (1.5 GB), for the next run")
    parser.add_argument("--peer-python", type=os.path.abspath, default=sys.executable, help="one that has the peers")
    parser.add_argument("--g4ref", type=os.path.abspath, help="the Geant4 program of the reference data")
    parser.add_argument("--into", type=Path, metavar="PAGE.md", help="replace the table in this page")
    parser.add_argument("--function", help=argparse.SUPPRESS)
    return parser.parse_args()


def main(options):
    tasks = [task for task in TASKS if any(part in task.name for part in options.rows or [""])]
    tasks = [task for task in tasks if MEASURED.exists() or "{measured}" not in (task.command or "")]
    lines, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        options.folder = (options.folder or Path(scratch)).resolve() / f"speed-{options.seed}"
        options.folder.mkdir(parents=True, exist_ok=True)
        for line in table(tasks, options):
            print(line, flush=True)
            lines.append(f"{line}\n")
    print(f"That took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    if options.into:
        write_text(options.into, TABLE.sub(lambda _: "".join(lines), options.into.read_text("utf-8"), count=1))


if __name__ == "__main__":
    arguments = parsed()
    if arguments.function:
        time_function(next(task for task in TASKS if task.name == arguments.function), arguments)
    else:
        main(arguments)
