import csv
import json
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from loopback_cluster import loopback_cluster

import lowcount
from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.core.jsonable import plain
from lowcount.gamma import fills
from lowcount.gamma.assayer import Assayer
from lowcount.gamma.response.efficiencies import GRID_KEV
from lowcount.gamma.response.templates import Templates
from lowcount.gamma.transfer import templates_for
from lowcount.transport.setups import Sample

JAR = {"shape": "cylinder", "diameter_mm": 80, "height_mm": 100, "material": "water"}


@pytest.fixture(scope="module")
def folder(lab, tmp_path_factory):
    """Twelve counts of 10, 20, ... Bq, and a file that was cut short."""
    folder = tmp_path_factory.mktemp("batch")
    for n in range(12):
        gamma.write(lab.count({"Cs-137": 10 * (n + 1)}, seed=n), folder / f"spectra/{n:02}.spe")
    (folder / "spectra/05b.spe").write_bytes((folder / "spectra/05.spe").read_bytes()[:900])
    return folder


@pytest.fixture(scope="module")
def serial(lab, folder):
    with pytest.MonkeyPatch.context() as patch, lowcount.threads(1) as one:
        patch.chdir(folder)
        return gamma.assay("spectra", lab.folder / "lab.cal", executor=one)


@pytest.fixture
def slab(lab, monkeypatch):
    """In place of simulation, the self-absorption of a slab in closed form. It lists the densities that are asked."""
    own, asked = templates_for(lab.calibration, None), []

    def of_slab(calibration, sample, executor):
        asked.append(sample.substance.density_g_cm3)
        depth = 3 * 0.086 * (662 / GRID_KEV) ** 0.5 * sample.substance.density_g_cm3
        response = own.response.scaled(np.log(-np.expm1(-depth) / depth))
        return Templates(response, own.covariance, own.continuum_uncertainty, own.line_uncertainty, own.certified)

    monkeypatch.setattr(fills, "templates_for", of_slab)
    return asked


def test_a_bad_file_is_named_and_the_others_go_on(serial):
    assert [r.value for r in serial if r.nuclide == "Cs-137"] == pytest.approx(10 * np.arange(1, 13), rel=0.1)
    assert [failure.source[-7:] for failure in serial.failed] == ["05b.spe"]


def test_the_command_writes_its_table_and_then_exits_with_2(lab, cli, folder, tmp_path):
    files = [folder / "spectra" / name for name in ("00.spe", "05b.spe", "absent.spe")]
    finished = cli(
        "gamma", "assay", *files, "--calibration", lab.folder / "lab.cal", "--csv", tmp_path / "t.csv", "--json"
    )
    assert (finished.status, len(json.loads(finished.out)["spectra"])) == (2, 1)
    assert "05b.spe" in finished.err
    assert "absent.spe" in finished.err
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [bool(row["error"]) for row in rows] == [False, True, True]
    nothing = cli("gamma", "assay", *files[1:], "--json")
    assert (nothing.status, nothing.out) == (2, "")
    assert "first of 2" in nothing.err


def test_a_fault_of_the_fit_costs_one_spectrum(lab, monkeypatch):
    def report(self, spectrum, *others):
        return 1 / 0 if spectrum.source == "odd" else whole(self, spectrum, *others)

    whole, count = Assayer.report, lab.count({"Cs-137": 50})
    monkeypatch.setattr(Assayer, "report", report)
    answer = lab.assay([count, replace(count, source="odd"), count])
    assert [summary.source for summary in answer.spectra] == ["spectrum", "spectrum (3)"]
    assert "ZeroDivisionError" in answer.failed[0].message
    with pytest.raises(ZeroDivisionError):
        lab.assay(replace(count, source="odd"))


def test_a_row_gives_what_the_options_would(lab, folder, slab, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("File;Sample;Mass (g);Density;Reference time\n01.spe;=drum;800;1,6;01.03.1996\n00.spe;;;;\n")
    files = [folder / "spectra/00.spe", folder / "spectra/01.spe"]
    options = {"nuclides": "Cs-137", "mass": 0.5}
    answer = lab.assay(files, sheet=sheet, sample=JAR, **options)
    plainly = lab.assay(files[0], sample=JAR, **options)
    options |= {"mass": "800 g", "reference_time": "1996-03-01"}
    dense = lab.assay(files[1], sample=JAR | {"density_g_cm3": 1.6}, **options)
    assert [result.value for result in answer] == [plainly[0].value, dense[0].value]
    assert answer[1].value > 2 * 20 / 0.8  # a half-life earlier, and more self-absorption
    assert [(one.name, one.density_g_cm3) for one in answer.spectra] == [(None, 1), ("=drum", 1.6)]
    assert str(sheet) in answer.provenance.inputs
    with pytest.raises(InputError, match="point source has no density"):
        lab.assay(files[1], sheet=sheet)


def test_many_densities_need_few_simulations(lab, slab):
    densities = np.linspace(0.7, 2.4, 35)
    ladder = fills.Fills(Assayer(lab.calibration, "peak", None), Sample(**JAR), None, set(densities))
    found = [ladder.at(density) for density in densities]
    assert len(set(slab)) == 7
    for density, fill in zip(densities, found, strict=True):
        exact = fills.templates_for(None, fill.sample, None).response
        assert fill.sample.substance.density_g_cm3 == pytest.approx(density)
        assert fill.templates.response.peak == pytest.approx(exact.peak, rel=0.004)


def test_processes_give_the_same_from_a_script_with_no_main_guard(lab, folder, serial, tmp_path):
    script = f"""
import json, os, lowcount, lowcount.gamma.batch
lowcount.gamma.batch.SPECTRA_PER_PROCESS = 2
answer = lowcount.gamma.assay("spectra", {str(lab.folder / "lab.cal")!r}, executor=lowcount.threads(2))
print(json.dumps([answer.to_dict()["results"], "loky" in os.sys.modules]))
"""
    (tmp_path / "script.py").write_text(script)
    finished = subprocess.run([sys.executable, tmp_path / "script.py"], cwd=folder, capture_output=True, check=True)
    assert json.loads(finished.stdout) == [plain(serial.results), True]


def test_a_cluster_gives_the_same_though_a_worker_is_killed(
    lab, cli, folder, serial, tmp_path, monkeypatch, capfd, caplog
):
    pytest.importorskip("distributed")
    monkeypatch.chdir(folder)
    simulation = "gamma", "efficiency", lab.folder / "real.toml", "--energies", "662", "--events", 100_000, "--json"
    with loopback_cluster(tmp_path / "cluster") as cluster:
        killing = threading.Thread(target=cluster.kill_a_busy_worker)
        killing.start()
        options = "--calibration", lab.folder / "lab.cal", "--json", "--scheduler", cluster.address
        answer = json.loads(cli("gamma", "assay", "spectra", *options).out)
        killing.join()
        assert cli(*simulation, "--scheduler", cluster.address).json["energies"] == cli(*simulation).json["energies"]
        with pytest.raises(ConnectionError, match="was lost"), lowcount.cluster(cluster.address) as executor:
            job = executor.submit(time.sleep, 60)
            cluster.client.close()
            cluster.scheduler.kill()
            job.result()
    assert "Traceback" not in capfd.readouterr().err + caplog.text
    assert cluster.lost_jobs
    assert (answer["results"], answer["failed"]) == (plain(serial.results), plain(serial.failed))
    with pytest.raises(InputError, match="no Dask scheduler answers"), lowcount.cluster(cluster.address, wait_s=0.3):
        pass


def test_the_missing_extra_is_named(cli, monkeypatch, lab):
    monkeypatch.setattr("lowcount.core.extras.find_spec", lambda name: None)
    finished = cli("gamma", "assay", lab.folder / "standard.spe", "--scheduler", "tcp://127.0.0.1:1")
    assert finished.status == 2
    assert '-m pip install "distributed>=' in finished.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"method": "peak", "model": "net.json"}, "uses no model"), ({"model": "net.json"}, "simulated response")],
)
def test_a_model_belongs_to_the_network(options, cause):
    with pytest.raises(InputError, match=cause):
        gamma.assay("sample.spe", **options)
