"""The detector, shield and sample of a germanium set-up file.

Lengths are in mm. z runs from the crystal's front face into the crystal, so the sample lies at negative z.
A part that is left out is absent.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lowcount.core.errors import SetupError
from lowcount.core.setup import SetupModel
from lowcount.nuclear.materials import Material

Length = Annotated[float, Field(gt=0, le=10_000)]
Gap = Annotated[float, Field(ge=0, le=10_000)]

END_CAP_OVERHANG_MM = 20.0
"""How far an end cap of unstated length reaches behind the crystal."""
TOLERANCE_MM = 1e-6


class Filled(SetupModel):
    """A part made of one material. The density may be left out where the material has a usual one."""

    material: str | dict[str, float]
    density_g_cm3: float | None = None

    @property
    def substance(self) -> Material:
        """The material at its density."""
        return Material.of(self.material, self.density_g_cm3)

    @model_validator(mode="after")
    def _known_material(self) -> Self:
        _ = self.substance
        return self


class Wall(Filled):
    """A sleeve around the crystal, a shield's liner or a sample's container."""

    thickness_mm: Length


class Window(Wall):
    """The front of the end cap. `gap_mm` runs from its inner face to the crystal."""

    gap_mm: Gap


class EndCap(Wall):
    """The tube around the crystal. Its diameter is the outer one, and its length runs from the window's outer face."""

    diameter_mm: Length
    length_mm: Length | None = None


class Hole(SetupModel):
    """A flat-bottomed hole: the crystal's core, or the clear opening of a Marinelli beaker."""

    diameter_mm: Length
    depth_mm: Length


class DeadLayers(SetupModel):
    """The thickness in mm of inactive germanium on each surface of the crystal."""

    front: Gap = 0.0
    side: Gap = 0.0
    back: Gap = 0.0
    core: Gap = 0.0


def _front_and_side(layers: Any) -> Any:
    return {"front": layers, "side": layers} if isinstance(layers, int | float) else layers


def typical_detector(relative_efficiency_percent: float) -> dict[str, Any]:
    """The `[detector]` table of a usual p-type coaxial detector with this relative efficiency."""
    # Fitted to this engine's peak efficiency at 1332 keV and 25 cm, where 100 % is 1.2e-3 (IEEE Std 325).
    log_percent = math.log(relative_efficiency_percent)
    size_mm = math.exp(3.2130 + 0.1847 * log_percent + 0.01331 * log_percent**2)
    return {
        "diameter_mm": round(size_mm, 2),
        "length_mm": round(size_mm, 2),
        "dead_layer_mm": 0.7,
        "core": {"diameter_mm": 9.0, "depth_mm": round(0.75 * size_mm, 2)},
        "holder": {"material": "Al", "thickness_mm": 0.8},
        "window": {"material": "Al", "thickness_mm": 1.3, "gap_mm": 4.0},
    }


class Detector(SetupModel):
    """A germanium crystal and its housing. The crystal's diameter and length include its dead layers.

    `dead_layer_mm` is one number for the front and the side, or a table of `front`, `side`, `back` and `core`.
    With `relative_efficiency_percent` and no dimensions, the keys left out are those of a typical detector.
    """

    diameter_mm: Length
    length_mm: Length
    dead_layer_mm: Annotated[DeadLayers, BeforeValidator(_front_and_side)] = Field(default_factory=DeadLayers)
    core: Hole | None = None
    holder: Wall | None = None
    end_cap: EndCap | None = None
    window: Window | None = None
    relative_efficiency_percent: Annotated[float, Field(ge=3, le=250)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_relative_efficiency(cls, table: Any) -> Any:
        given = {str(key).lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
        percent = given.get("relative_efficiency_percent")
        if percent is None or given.keys() & {"diameter_mm", "length_mm"}:
            return table
        if not isinstance(percent, int | float) or not 3 <= percent <= 250:
            raise ValueError("relative_efficiency_percent must be a number from 3 to 250, such as 33 for 33 %")
        typical = typical_detector(percent)
        # The narrowest tube that leaves the usual 2 mm of vacuum, so that any beaker made for the real one fits.
        typical["end_cap"] = {"material": "Al", "thickness_mm": 1.3, "diameter_mm": typical["diameter_mm"] + 8.2}
        return typical | given

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        dead = self.dead_layer_mm
        core_radius_mm = self.core.diameter_mm / 2 + dead.core if self.core else 0.0
        if dead.side >= self.diameter_mm / 2 or dead.front + dead.back >= self.length_mm:
            raise ValueError("dead_layer_mm leaves no active germanium inside diameter_mm and length_mm")
        if core_radius_mm + dead.side >= self.diameter_mm / 2:
            raise ValueError("core.diameter_mm and dead_layer_mm leave no active germanium inside diameter_mm")
        if self.core and self.core.depth_mm > self.length_mm:
            raise ValueError(f"core.depth_mm is more than the crystal's length_mm of {self.length_mm:g}")
        if self.end_cap:
            bore_mm = self.end_cap.diameter_mm - 2 * self.end_cap.thickness_mm
            if bore_mm < 2 * self.holder_radius_mm - TOLERANCE_MM:
                inside = f"the crystal{' and holder' if self.holder else ''} ({2 * self.holder_radius_mm:g} mm across)"
                raise ValueError(f"end_cap.diameter_mm less its walls is {bore_mm:g} mm, too narrow for {inside}")
            if self.back_z_mm < self.length_mm - TOLERANCE_MM:
                raise ValueError("end_cap.length_mm is too short to hold the window, the gap and the crystal")
        return self

    @property
    def holder_radius_mm(self) -> float:
        """The radius of the crystal with its holder."""
        return self.diameter_mm / 2 + (self.holder.thickness_mm if self.holder else 0.0)

    @property
    def outer_radius_mm(self) -> float:
        """The radius of the outermost part."""
        return self.end_cap.diameter_mm / 2 if self.end_cap else self.holder_radius_mm

    @property
    def front_z_mm(self) -> float:
        """The window's outer face, or the crystal's where there is no window."""
        return -self.window.gap_mm - self.window.thickness_mm if self.window else 0.0

    @property
    def back_z_mm(self) -> float:
        """The far end of the end cap, or of the crystal where there is none."""
        if self.end_cap and self.end_cap.length_mm:
            return self.front_z_mm + self.end_cap.length_mm
        return self.length_mm + (END_CAP_OVERHANG_MM if self.end_cap else 0.0)


class Shield(Filled):
    """A closed cylinder around the detector and sample. The inner dimensions are those inside any liner.

    `headroom_mm` runs from the crystal's front face to the lid, and is half the inner height unless it is given.
    """

    inner_diameter_mm: Length
    inner_height_mm: Length
    thickness_mm: Length
    headroom_mm: Length | None = None
    liner: Wall | None = None

    @property
    def lid_z_mm(self) -> float:
        """The inner face on the sample's side."""
        return -(self.headroom_mm or self.inner_height_mm / 2)


class Sample(SetupModel):
    """The source. The diameter and height are the fill's, and `distance_mm` runs from the window to the container.

    A point has no material; its `container` is a disc between it and the detector.
    """

    shape: Annotated[Literal["point", "cylinder", "marinelli"], BeforeValidator(lambda name: str(name).lower())]
    distance_mm: Gap = 0.0
    diameter_mm: Length | None = None
    height_mm: Length | None = None
    well: Hole | None = None
    material: str | dict[str, float] | None = None
    density_g_cm3: float | None = None
    container: Wall | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"point": [], "cylinder": ["diameter_mm", "height_mm", "material"]}
        needed["marinelli"] = [*needed["cylinder"], "well"]
        for key in needed["marinelli"]:
            if (getattr(self, key) is None) == (key in needed[self.shape]):
                raise ValueError(f"a {self.shape} sample {'needs' if key in needed[self.shape] else 'has no'} {key}")
        if self.well and self.diameter_mm and self.height_mm:
            if self.well.diameter_mm + 2 * self.wall_mm >= self.diameter_mm:
                raise ValueError("well.diameter_mm and the container's wall leave no room inside diameter_mm")
            if self.well.depth_mm > self.height_mm:
                raise ValueError(f"well.depth_mm is more than the fill's height_mm of {self.height_mm:g}")
        _ = self.substance
        return self

    @property
    def substance(self) -> Material | None:
        """The fill's material at its density, or None for a point."""
        return None if self.material is None else Material.of(self.material, self.density_g_cm3)

    @property
    def wall_mm(self) -> float:
        """The thickness of the container, or 0."""
        return self.container.thickness_mm if self.container else 0.0

    @property
    def volume_cm3(self) -> float:
        """The volume of the fill."""
        hole = (self.well.diameter_mm + 2 * self.wall_mm) ** 2 * self.well.depth_mm if self.well else 0.0
        return math.pi / 4 * ((self.diameter_mm or 0.0) ** 2 * (self.height_mm or 0.0) - hole) / 1000

    def z_range_mm(self, detector: Detector) -> tuple[float, float]:
        """The least and greatest z of the fill on this detector."""
        greatest = detector.front_z_mm - self.distance_mm - self.wall_mm + (self.well.depth_mm if self.well else 0.0)
        return greatest - (self.height_mm or 0.0), greatest


def check_fit(detector: Detector, sample: Sample, shield: Shield | None = None) -> None:
    """Refuse a sample, detector and shield that would overlap."""
    least_z_mm, greatest_z_mm = sample.z_range_mm(detector)
    around = sample.well and greatest_z_mm + sample.wall_mm > detector.front_z_mm + TOLERANCE_MM
    if around and sample.well and sample.well.diameter_mm < 2 * detector.outer_radius_mm - TOLERANCE_MM:
        cause = f"sample.well.diameter_mm is less than the detector's diameter of {2 * detector.outer_radius_mm:g} mm"
        raise SetupError(cause, "Give the clear opening of the beaker and the outer diameter of the end cap")
    if shield is None:
        return
    sample_mm = (sample.diameter_mm or 0.0) + 2 * sample.wall_mm
    for part, width_mm in (("detector", 2 * detector.outer_radius_mm), ("sample", sample_mm)):
        if width_mm > shield.inner_diameter_mm + TOLERANCE_MM:
            raise SetupError(f"shield.inner_diameter_mm is less than the {part}'s {width_mm:g} mm", "Check both")
    above_mm, below_mm = sample.wall_mm - least_z_mm, max(detector.length_mm, greatest_z_mm + sample.wall_mm)
    mend = "Check shield.inner_height_mm, or give shield.headroom_mm: the distance from the crystal's face to the lid"
    if above_mm > -shield.lid_z_mm + TOLERANCE_MM:
        raise SetupError(f"the sample reaches {above_mm:g} mm above the crystal's face, into the shield's lid", mend)
    if below_mm > shield.lid_z_mm + shield.inner_height_mm + TOLERANCE_MM:
        raise SetupError(f"the detector or sample reaches {below_mm:g} mm down, into the shield's floor", mend)
