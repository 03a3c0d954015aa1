# mypy: allow-subclassing-any
"""The Geant4 application. The engine runs it as a process of its own, in a folder that holds the request.

Never import this module: loading the bindings without the variables of an `Installation` starts a download.
"""

from __future__ import annotations

import math
import os
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lowcount.transport.geant4.layout import REQUEST_FILE, STEPS_FILE, Layer, collected_share, layers
from lowcount.transport.slabs import Slab

os.environ.setdefault("GEANT4_DATA_DIR", "")  # no download, even where a tool imports every module
import geant4_pybind as g4

UM, KEV = g4.um, g4.keV
HALF_WIDTH = 1 * g4.m
PRODUCTION_THRESHOLD = 100 * g4.eV
ICE_EXCITATION = 78 * g4.eV  # of water: ICRU Report 73, as revised


class Recorder(g4.G4VSensitiveDetector):
    """Keeps rows of numbers for the steps in the layers that it is attached to."""

    def __init__(self) -> None:
        super().__init__("recorder")
        self.rows, self.primary = array("d"), -1

    def start_event(self) -> None:
        self.primary += 1


class DepositRecorder(Recorder):
    """Rows of DEPOSIT, for active layers. An event that reaches `max_kev` is stopped and forgotten."""

    def __init__(self, slab: Slab, max_kev: float) -> None:
        super().__init__()
        self.slab, self.max_kev = slab, max_kev

    def start_event(self) -> None:
        super().start_event()
        self.event_start, self.event_kev = len(self.rows), 0.0

    def ProcessHits(self, step: Any, _history: Any) -> bool:
        edep = step.GetTotalEnergyDeposit()
        if edep <= 0 or self.event_kev >= self.max_kev:
            return False
        place = step.GetPostStepPoint().GetPosition()
        if step.GetPreStepPoint().GetCharge():  # an electron loses energy all along its step, a photon at its end
            place = place - step.GetDeltaPosition() * 0.5
        kev = edep / KEV * collected_share(self.slab, place.z / UM)
        self.event_kev += kev
        if self.event_kev >= self.max_kev:
            del self.rows[self.event_start :]
            g4.G4EventManager.GetEventManager().AbortCurrentEvent()
        elif kev > 0:
            self.rows.extend((self.primary, kev, place.x / UM, place.y / UM, place.z / UM))
        return True


class TrackRecorder(Recorder):
    """Rows of POINT, for all layers."""

    latest = (-1, -1)

    def ProcessHits(self, step: Any, _history: Any) -> bool:
        start = step.GetPreStepPoint()
        if not start.GetCharge():
            return False
        track = step.GetTrack().GetTrackID() - 1
        if self.latest != (self.primary, track):
            self.latest = self.primary, track
            self.add(start, 0.0, 0.0)
        self.add(step.GetPostStepPoint(), step.GetTotalEnergyDeposit(), step.GetStepLength())
        return True

    def add(self, point: Any, edep: float, length: float) -> None:
        (primary, track), place = self.latest, point.GetPosition()
        self.rows.extend((primary, edep / KEV, place.x / UM, place.y / UM, place.z / UM))
        self.rows.extend((track, point.GetKineticEnergy() / KEV, length / UM))


class Geometry(g4.G4VUserDetectorConstruction):
    """The layers, two metres wide, in vacuum."""

    def __init__(self, slab: Slab, recorder: Recorder) -> None:
        super().__init__()
        self.slab, self.recorder = slab, recorder
        self.recorded: list[Any] = []

    def Construct(self) -> Any:
        vacuum = g4.G4NistManager.Instance().FindOrBuildMaterial("G4_Galactic")
        world = g4.G4LogicalVolume(g4.G4Box("world", *[2 * HALF_WIDTH] * 3), vacuum, "world")
        for layer in layers(self.slab):
            box = g4.G4Box("layer", HALF_WIDTH, HALF_WIDTH, (layer.back_um - layer.front_um) / 2 * UM)
            volume = g4.G4LogicalVolume(box, self.material(layer), "layer")
            centre = g4.G4ThreeVector(0, 0, (layer.front_um + layer.back_um) / 2 * UM)
            g4.G4PVPlacement(None, centre, volume, "layer", world, False, 0)
            if layer.step_limit_um:
                volume.SetUserLimits(g4.G4UserLimits(layer.step_limit_um * UM))
            if layer.active or isinstance(self.recorder, TrackRecorder):
                self.recorded.append(volume)
        return g4.G4PVPlacement(None, g4.G4ThreeVector(), world, "world", None, False, 0)

    def material(self, layer: Layer) -> Any:
        nist = g4.G4NistManager.Instance()
        if not layer.is_ice:
            return nist.FindOrBuildMaterial("G4_Si")
        ice = g4.G4Material("ice", self.slab.ice_density_g_cm3 * g4.g / g4.cm3, 2, g4.kStateSolid)
        ice.AddElement(nist.FindOrBuildElement("H"), 2)
        ice.AddElement(nist.FindOrBuildElement("O"), 1)
        ice.GetIonisation().SetMeanExcitationEnergy(ICE_EXCITATION)
        return ice

    def ConstructSDandField(self) -> None:
        g4.G4SDManager.GetSDMpointer().AddNewDetector(self.recorder)
        for volume in self.recorded:
            volume.SetSensitiveDetector(self.recorder)


class Physics(g4.G4VModularPhysicsList):
    """The Livermore models with fluorescence and Auger electrons: arXiv:2508.00532, section III."""

    def __init__(self) -> None:
        super().__init__()
        self.RegisterPhysics(g4.G4EmLivermorePhysics())
        self.RegisterPhysics(g4.G4StepLimiterPhysics())
        parameters = g4.G4EmParameters.Instance()
        parameters.SetFluo(True)
        parameters.SetAuger(True)
        parameters.SetDeexcitationIgnoreCut(True)
        g4.G4ProductionCutsTable.GetProductionCutsTable().SetEnergyRange(PRODUCTION_THRESHOLD, 1 * g4.GeV)

    def SetCuts(self) -> None:
        """A range so short that the threshold in energy decides. Set any earlier, it is silently replaced by 1 mm."""
        self.SetDefaultCutValue(0.1 * g4.nm)


class Gun(g4.G4VUserPrimaryGeneratorAction):
    """Fires the next row of PRIMARY in each event."""

    def __init__(self, particle: str, primaries: Any, recorder: Recorder) -> None:
        super().__init__()
        self.gun, self.recorder = g4.G4ParticleGun(1), recorder
        self.gun.SetParticleDefinition(g4.G4ParticleTable.GetParticleTable().FindParticle(particle))
        self.rows: Iterator[Any] = (row.tolist() for row in primaries.view(np.float64).reshape(len(primaries), -1))

    def GeneratePrimaries(self, event: Any) -> None:
        kev, x_um, y_um, z_um, *direction = next(self.rows)
        self.recorder.start_event()
        self.gun.SetParticleEnergy(kev * KEV)
        self.gun.SetParticlePosition(g4.G4ThreeVector(x_um * UM, y_um * UM, z_um * UM))
        self.gun.SetParticleMomentumDirection(g4.G4ThreeVector(*direction))
        self.gun.GeneratePrimaryVertex(event)


def main() -> None:
    """Follow the request's primaries, and write the recorded rows beside it."""
    request = np.load(REQUEST_FILE, allow_pickle=False)
    slab, primaries = Slab(*request["slab"].tolist()), request["primaries"]
    g4.G4Random.setTheSeed(int(request["seed"]))
    manager = g4.G4RunManagerFactory.CreateRunManager(g4.G4RunManagerType.SerialOnly)
    recorder = TrackRecorder() if request["tracks"] else DepositRecorder(slab, float(request["max_kev"]) or math.inf)
    manager.SetUserInitialization(Geometry(slab, recorder))
    manager.SetUserInitialization(Physics())
    manager.SetUserAction(Gun(str(request["particle"]), primaries, recorder))
    manager.Initialize()
    manager.BeamOn(len(primaries))
    Path(STEPS_FILE).write_bytes(recorder.rows)
    os._exit(0)  # the bindings and Geant4 both free some objects, and crash on an ordinary exit


if __name__ == "__main__":
    main()
