"""Time the transport engine beside Geant4, and measure its scaling, its memory and its repeatability.

    python benchmarks/transport_speed.py G4REF [--repeats 5] [--parts ratios,startup,scaling,memory,identity]

G4REF is the built Geant4 program of the reference data. Run this with Geant4's data variables set.
Memory is measured on Linux only.
"""

import argparse
import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from speed_peers import run_g4ref
from transport_accuracy import F_SETUPS

from lowcount.core.parallel import threads
from lowcount.transport.germanium import photon_pulses
from lowcount.transport.silicon import deposit_batches, event_batches
from lowcount.transport.slabs import ROOM_BACKGROUND, Photons, Slab, Tritium

ICE = Slab(ice_um=3, dead_layer_nm=10, thickness_um=600)
FIELD = Photons(ROOM_BACKGROUND, "isotropic")
DETECTOR, POINT, CAVE = F_SETUPS["cave"]
G4_ICE = "mode=ice ice_um=3 planes_nm=10 n=2.5e4"
G4_FIELD = "mode=field ice_um=3 planes_nm=10 step_nm=0 abort_keV=20 n=1e5"
MANY_DECAYS = 100_000_000


class Case(NamedTuple):
    """The same set-up for both programs. `batches(n, executor)` runs ours."""

    counted: str
    target: int
    g4_options: str
    n: int
    batches: Callable


CASES = {
    "3 um of ice, sums": Case(
        "decays", 30, G4_ICE, 1_000_000, lambda n, pool: event_batches(ICE, Tritium(), n, executor=pool)
    ),
    "3 um of ice, deposit lists": Case(
        "decays", 30, f"{G4_ICE} hits=1", 1_000_000, lambda n, pool: deposit_batches(ICE, Tritium(), n, executor=pool)
    ),
    "lead cave, 662 keV": Case(
        "photons",
        20,
        "mode=hpge keV=661.657 cave=1 n=5e4",
        1_200_000,
        lambda n, pool: photon_pulses(DETECTOR, POINT, [661.657], n, CAVE, executor=pool),
    ),
    "isotropic field, sums": Case(
        "selected events", 20, G4_FIELD, 20_000_000, lambda n, pool: event_batches(ICE, FIELD, n, 20, executor=pool)
    ),
    "isotropic field, deposit lists": Case(
        "selected events",
        20,
        f"{G4_FIELD} hits=1",
        20_000_000,
        lambda n, pool: deposit_batches(ICE, FIELD, n, 20, executor=pool),
    ),
}


def run_geant4(program, case, seed):
    """What the case counts per second of CPU time, and the CPU seconds of start-up."""
    with tempfile.TemporaryDirectory() as folder:
        summary = run_g4ref(program, folder, f"seed={seed}", *case.g4_options.split())
        count = summary["n"]
        if case.counted == "selected events":
            columns = summary["columns"].split()
            rows = np.fromfile(next(Path(folder).glob("*.rows"))).reshape(-1, len(columns))
            count = np.sum(rows[:, columns.index("e_10_keV")] > 0)
    return count / summary["cpu_s"], summary["init_cpu_s"]


def run_ours(case, n, workers=1, clock=time.process_time):
    """What the case counts per second."""
    with threads(workers) as pool:
        start = clock()
        events = sum(getattr(batch, "n_events", len(batch.edep_kev)) for batch in case.batches(n, pool))
        return (events if case.counted == "selected events" else n) / (clock() - start)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def ratios(options):
    """The two programs take turns, so that a change in the machine's speed meets both."""
    print_header("case", "per CPU second", "Geant4", "lowcount", "ratio", "median of pairs", "target")
    for name, case in CASES.items():
        run_ours(case, 1000)
        pairs = [(run_geant4(options.g4ref, case, 1 + i)[0], run_ours(case, case.n)) for i in range(options.repeats)]
        theirs, ours = np.max(pairs, axis=0)
        median = statistics.median(b / a for a, b in pairs)
        print_row(
            name, case.counted, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}", f"{median:.1f}", case.target
        )


def peak_mb():
    """This process's greatest resident memory. `ru_maxrss` would include that of its parent."""
    status = Path("/proc/self/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6 if status.exists() else float("nan")


def command_seconds(cache):
    """The CPU time of a whole command that simulates one decay, with compiled code kept in this folder."""
    command = ["-c", "from lowcount.cli.main import run; run()", "tritium", "efficiency", "--events", "1"]
    before = os.times()
    subprocess.check_output([sys.executable, *command], env=os.environ | {"NUMBA_CACHE_DIR": cache})
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def startup(options):
    print_header("start-up", "Geant4", "lowcount", "lowcount's first run, which compiles")
    few_decays = CASES["3 um of ice, sums"]._replace(g4_options=f"{G4_ICE} n=1000")
    theirs = min(run_geant4(options.g4ref, few_decays, 1)[1] for _ in range(options.repeats))
    with tempfile.TemporaryDirectory() as cache:
        first, *later = [command_seconds(cache) for _ in range(options.repeats + 1)]
    print_row("CPU seconds", f"{theirs:.2f}", f"{min(later):.2f}", f"{first:.1f}")


def scaling(options):
    print_header("case", "per second, 1 worker", "2 workers", "ratio")
    for name, case in CASES.items():
        run_ours(case, 1000)
        turns = [[run_ours(case, 2 * case.n, w, time.perf_counter) for w in (1, 2)] for _ in range(options.repeats)]
        one, two = np.max(turns, axis=0)
        print_row(name, f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}")


def memory(_):
    print_header("decays on 2 workers", "case", "peak MB", "CPU seconds")
    for name in ("3 um of ice, sums", "3 um of ice, deposit lists"):
        run = f"import transport_speed as s; s.run_ours(s.CASES[{name!r}], {MANY_DECAYS}, 2)"
        code = f"{run}; print(s.time.process_time(), s.peak_mb())"  # a new process, so that the peak is this run's
        answer = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
        seconds, megabytes = map(float, answer.split())
        print_row(f"{MANY_DECAYS:,}", name, f"{megabytes:.0f}", f"{seconds:.0f}")


def digest(case, workers):
    """The SHA-256 of every array of every batch, in order."""
    sha = hashlib.sha256()
    with threads(workers) as pool:
        for batch in case.batches(case.n, pool):
            for array in vars(batch).values():
                sha.update(np.asarray(array).tobytes())
    return sha.hexdigest()


def identity(_):
    print_header("case", "output of 1 and 2 workers")
    for name, case in CASES.items():
        print_row(name, "identical" if digest(case, 1) == digest(case, 2) else "DIFFERENT")


PARTS = {part.__name__: part for part in (ratios, startup, scaling, memory, identity)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("g4ref", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--parts", default=",".join(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        PARTS[part](arguments)
