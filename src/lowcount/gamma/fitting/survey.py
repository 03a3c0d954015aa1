"""The first look at a spectrum: every peak fitted by itself, on an energy scale that the peaks confirm."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import fft

from lowcount.core.arrays import Bools, Floats
from lowcount.core.errors import MismatchError, UnusableDataError
from lowcount.gamma.fitting import alignment
from lowcount.gamma.fitting.bins import Bins, Spline, live_channels
from lowcount.gamma.fitting.catalogue import Catalogue, catalogue
from lowcount.gamma.fitting.evidence import evidence_of, new_peaks
from lowcount.gamma.fitting.fitted import Fitted, settle
from lowcount.gamma.fitting.identification import Evidence
from lowcount.gamma.fitting.model import MOST_PEAKS, FreePeaks, Model
from lowcount.gamma.fitting.search import PEAK_SIGMAS, PeakFilter, measure_widths
from lowcount.gamma.fitting.shape import SCALE, Shape
from lowcount.gamma.response.templates import Templates
from lowcount.gamma.spectrum import Spectrum
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV

LOWEST_KEV = 20.0
_EDGE_PER_PEAK = 0.01
"""About this share of a peak's area stands out at its Compton edge."""
_OTHER_SCALE = 0.05
_MANY_PEAKS = 8
_CONVINCING = 12.0
"""The score that a scale needs to overrule the one that was expected, and its lead over any other."""


@dataclass(frozen=True, eq=False)
class Survey:
    """A spectrum's free peaks on its final scale."""

    spectrum: Spectrum
    fitted: Fitted
    catalogue: Catalogue
    seen: tuple[str, ...]
    """The sources that spoke clearly for the scale."""
    flags: tuple[str, ...]


def survey(
    spectrum: Spectrum,
    templates: Templates,
    calibrated: Shape | None = None,
    expected: Collection[str] = (),
    certain: bool = False,
    lowest_kev: float = LOWEST_KEV,
) -> Survey:
    """Find the peaks and the scale. The `expected` nuclides are `certain` to be there in a standard."""
    live_s = spectrum.live_s or 1.0
    library = catalogue(templates).for_count(spectrum.real_s or live_s)
    hinted = library.expecting(expected, alignment.CERTAIN if certain else 0.005)
    flags: tuple[str, ...]
    if calibrated:
        fitted, best = _realigned(spectrum, templates, calibrated, hinted, lowest_kev)
        flags = () if best.proposals else ("No known peak confirms the energy scale, so a gain drift would go unseen.",)
    else:
        if certain:  # other nuclides must not outvote the certificate by chance
            hinted = replace(hinted, alpha=np.where(hinted.alpha < alignment.CERTAIN, 1e-3, 1.0) * hinted.alpha)
        best, flags = _found(spectrum, templates, hinted, certain)
        shape = best.shape.changed(best.shape.parameters, Shape.typical(best.shape.edges_kev).covariance)
        fitted = _free_peaks(spectrum, templates, shape, lowest_kev)
    seen = tuple(proposal.name for proposal in best.proposals if proposal.score > _CONVINCING)
    return Survey(spectrum, fitted, library, seen, flags)


def _found(
    spectrum: Spectrum, templates: Templates, library: Catalogue, certain: bool
) -> tuple[alignment.Alignment, tuple[str, ...]]:
    """The scale of a spectrum that comes with no calibration."""
    stated = _stated_edges_kev(spectrum)
    usable = stated is not None and 60 < stated[-1] < 15_000
    shape = Shape.typical(stated if stated is not None and usable else np.linspace(0, 2500, spectrum.channels + 1))
    shape = measure_widths(spectrum.counts, shape, *live_channels(spectrum.counts))
    fitted = _free_peaks(spectrum, templates, shape, -np.inf)
    evidence, shape = evidence_of(fitted), fitted.model.shape
    best = alignment.align(evidence, shape, library, alignment.FROM_FILE, anything=False) if usable else None
    if best is None or not _explains_most(best, evidence):
        anywhere = alignment.align(evidence, shape, library, alignment.FROM_FILE if usable else (), anything=True)
        lead = min(anywhere.score - max(best.score if best else 0.0, 0.0), anywhere.margin)
        convincing = lead > _CONVINCING and _explains_most(anywhere, evidence, 0.3)
        if certain:  # a standard's brightest peak is its own, so even one line gives a scale
            own = [
                proposal.peaks
                for proposal in anywhere.proposals
                if library.alpha_of(proposal.name) >= alignment.CERTAIN
            ]
            brightest = np.isin(evidence.brightest(2), np.concatenate([[], *own])).any()
            # At contact, summing can bend the brightest peaks out of proportion; then many others must match.
            matched = bool(brightest) or max(map(len, own), default=0) >= _MANY_PEAKS
            convincing = matched and anywhere.margin > 2 and (not (best and best.proposals) or lead > 2)
        if convincing or (best and anywhere.score > best.score and _near(anywhere.shape, shape)):
            best = anywhere
    if best is None:
        mend = (
            "Give energy_scale in the set-up file"
            if certain
            else "Give --calibration, or the scale with --energy-scale"
        )
        raise UnusableDataError("it has no energy scale, and its peaks are too few to find one", mend, spectrum.source)
    flags: tuple[str, ...] = ()
    if not best.proposals:
        flags = ("No known peak confirms the file's energy scale.",)
    elif usable and not _near(best.shape, shape):
        flags = ("The file's energy scale does not fit its peaks, and was replaced.",)
    return best, flags


def _realigned(
    spectrum: Spectrum, templates: Templates, calibrated: Shape, library: Catalogue, lowest_kev: float
) -> tuple[Fitted, alignment.Alignment]:
    """The calibration's scale, moved by the drift that the spectrum's peaks show."""
    trials = []
    for option in _on_channels(calibrated, spectrum):
        fitted = _free_peaks(spectrum, templates, option.drifting(), lowest_kev)
        evidence = evidence_of(fitted)
        best = alignment.align(evidence, fitted.model.shape, library, alignment.CALIBRATED, anything=False)
        trials.append((best, fitted, evidence))
        if best.score > 0 and _explains_most(best, evidence):
            break
    best, fitted, evidence = max(trials, key=lambda trial: max(trial[0].score, 0))
    shape = fitted.model.expected_shape
    _check_same_detector(spectrum, templates, library, shape, best, evidence)
    model = fitted.updated
    moved, expected = (_on_scale(other, best.shape) for other in (model.shape, shape))
    peaks = model.peaks._replace(energy_kev=moved.energy_kev(model.shape.channel(model.peaks.energy_kev)))
    return Fitted.of(replace(model, shape=moved, expected_shape=expected, peaks=peaks)), best


def _check_same_detector(
    spectrum: Spectrum,
    templates: Templates,
    library: Catalogue,
    shape: Shape,
    best: alignment.Alignment,
    evidence: Evidence,
) -> None:
    """Refuse a spectrum whose own peaks, or whose file where they say little, give quite another scale."""
    stated = _stated_edges_kev(spectrum)
    contradicted = stated is not None and abs(np.ptp(stated) / np.ptp(shape.edges_kev) - 1) > _OTHER_SCALE
    unmatched = len(evidence.brightest(3)) == 3 and not _explains_most(best, evidence)
    if not (unmatched or contradicted):
        return
    try:
        own = _found(spectrum, templates, library, certain=False)[0]
    except UnusableDataError:
        return
    if not _near(own.shape, shape, _OTHER_SCALE) and (own.score > best.score or not _explains_most(best, evidence)):
        per_channel = [np.diff(scale.edges_kev).mean() for scale in (own.shape, shape)]
        cause = "it has {:.4g} keV per channel, and the calibration {:.4g}".format(*per_channel)
        raise MismatchError(
            cause, "Use the calibration of the detector and settings that it was counted with", spectrum.source
        )


def _on_scale(shape: Shape, scale: Shape) -> Shape:
    parameters = shape.parameters.copy()
    parameters[SCALE] = scale.parameters[SCALE]
    return shape.changed(parameters)


def _on_channels(shape: Shape, spectrum: Spectrum) -> list[Shape]:
    """A calibrated shape for a spectrum's number of channels: over the same range, or with the same channels."""
    if spectrum.channels == shape.channels:
        return [shape]
    same_range = Shape(channels=spectrum.channels, parameters=shape.parameters, covariance=shape.covariance)
    beyond = np.arange(1, spectrum.channels + 1) * np.diff(shape.edges_kev).mean() + shape.edges_kev[-1]
    same_channels = shape.with_edges(np.append(shape.edges_kev, beyond)[: spectrum.channels + 1])
    stated = _stated_edges_kev(spectrum)
    if stated is not None:
        return [min(same_range, same_channels, key=lambda option: abs(np.log(option.edges_kev[-1] / stated[-1])))]
    return [same_range, same_channels] if same_channels.edges_kev[-1] < 15_000 else [same_range]


def _stated_edges_kev(spectrum: Spectrum) -> Floats | None:
    coefficients = spectrum.energy_coefficients
    return None if coefficients is None else polyval(np.arange(spectrum.channels + 1) - 0.5, coefficients)


def _near(one: Shape, other: Shape, share: float = 0.01) -> bool:
    return bool(np.abs(one.edges_kev - other.edges_kev).max() < share * other.edges_kev[-1])


def _explains_most(best: alignment.Alignment, evidence: Evidence, share: float = 0.55) -> bool:
    clearest = evidence.brightest(8)
    matched = np.concatenate([[], *(proposal.peaks for proposal in best.proposals)])
    explained = np.isin(clearest, matched)
    return bool(best.score > 0 and explained[:2].any() and explained.mean() > share)


def _free_peaks(spectrum: Spectrum, templates: Templates, shape: Shape, lowest_kev: float) -> Fitted:
    """Search for peaks, fit them with the width and tails that they share, and search the residuals."""
    first, stop = live_channels(spectrum.counts)
    first = max(first, int(np.searchsorted(shape.edges_kev, lowest_kev)))
    bins = Bins.of(spectrum.counts, shape, first, stop) if stop - first > 30 else None
    if bins is None or len(bins.counts) < 30:
        raise UnusableDataError(
            "too few of its channels are in use", "Check that it is a whole spectrum", spectrum.source
        )
    smoothed = np.convolve(bins.counts, [0.25, 0.5, 0.25], "same")
    expected = np.where(smoothed > 2 * bins.rough_continuum + 2, smoothed, bins.rough_continuum)
    model = Model(
        spline=Spline.for_counts(bins, shape),
        shape=shape,
        expected_shape=shape,
        peak_filter=PeakFilter.of(bins, shape, 3.5),
        live_s=spectrum.live_s or 1.0,
        templates=templates,
        expected=expected,
        continuum=bins.rough_continuum,
        peaks=FreePeaks.at(np.empty(0), np.empty(0)),
        unsettled=0.1,
    )
    variance = np.maximum(bins.rough_continuum, np.minimum(expected, bins.counts - 3)) * model.dispersion()
    found = PeakFilter.of(bins, shape, 1.7)(bins.counts, variance)
    at, offset = found.maxima()
    energy = model.centres_kev[at] + offset * np.diff(model.edges_kev)[at]
    peaks = FreePeaks.at(energy, found.area[at]).only(model.covers(energy, 4))
    if len(peaks.area) > min(MOST_PEAKS, len(bins.counts) / 9):
        cause = f"it has {len(peaks.area)} peaks, more than a germanium spectrum of a sample has"
        raise UnusableDataError(cause, "Check that it holds counts per channel", spectrum.source)
    pulsers = _pulsers_kev(spectrum.counts, shape, peaks.energy_kev)
    ignored = _near_any(model.centres_kev, pulsers, shape)
    model = replace(model, peaks=peaks.only(~_near_any(peaks.energy_kev, pulsers, shape)), ignored=ignored)
    if np.isfinite(lowest_kev):  # only on a true scale can the edges be placed
        model = replace(model, spline=model.spline.with_knots(_compton_knots(model)))
    fitted = settle(replace(model, pile_up=_pile_up(spectrum, model)), passes=4, tolerance=0.3, damped=True)
    model = fitted.updated
    kept = model.peaks.area > 1.5 * fitted.peak_sigmas
    more = new_peaks(fitted, 1.5 * PEAK_SIGMAS)
    if kept.all() and not len(more.area):
        return fitted
    return settle(replace(model, peaks=model.peaks.only(kept).joined(more)), passes=2, tolerance=0.3, damped=True)


def _pulsers_kev(counts: Floats, shape: Shape, energy_kev: Floats) -> Floats:
    """Those of some peaks that are too narrow for photons, which bring the statistics of their charge."""
    pulsers = []
    for energy in energy_kev[energy_kev > 0.5 * shape.edges_kev[-1]]:
        channel = round(float(shape.channel(energy)))
        sigma = shape.sigma_kev(energy) / np.diff(shape.edges_kev)[channel]
        around = counts[channel - round(4 * sigma) : channel + round(4 * sigma) + 1]
        net = around - around.min()
        centred = abs(np.argmax(net) - len(net) // 2) <= max(sigma, 1)
        height = net.max() - 4 * np.sqrt(net.max())  # chance makes the tallest channel of a weak peak taller
        if centred and height > 5 * around.min() and net.sum() < 0.7 * np.sqrt(2 * np.pi) * sigma * height:
            pulsers.append(energy)
    return np.array(pulsers)


def compton_edge_kev(energy_kev: Floats) -> Floats:
    """The most that a photon leaves in one scattering."""
    return energy_kev * (1 - 1 / (1 + 2 * energy_kev / ELECTRON_MASS_KEV))


def _compton_knots(model: Model) -> Floats:
    """Channels around the Compton edges that are high enough to be taken for peaks, the highest first."""
    energy, area = model.peaks.energy_kev, model.peaks.area
    edge = compton_edge_kev(energy)
    height = _EDGE_PER_PEAK * area / (model.noise(edge) + 0.003 * model.noise(edge) ** 2)
    edge = edge[np.argsort(-height * (energy > 300))][: np.sum((height > 2) & (energy > 300))]
    return model.shape.channel((edge[:, None] + np.outer(model.shape.fwhm_kev(edge), [-1.6, 1.6, -4.8, 4.8])).ravel())


def _near_any(energy_kev: Floats, others_kev: Floats, shape: Shape) -> Bools:
    return (np.abs(energy_kev[:, None] - others_kev) < 4 * shape.fwhm_kev(others_kev)).sum(axis=1) > 0


def _pile_up(spectrum: Spectrum, model: Model) -> Floats | None:
    """Bins by two: the spectra of chance sums of two and of three pulses, where there are enough sums to see."""
    total = spectrum.counts.sum()
    if spectrum.live_s is None or total**2 / spectrum.live_s < 2e6:
        return None
    edges = np.linspace(0, model.edges_kev[-1], spectrum.channels + 1)
    single = np.diff(np.interp(edges, model.shape.edges_kev, np.append(0, np.cumsum(spectrum.counts)))) / total
    transform, columns = fft.rfft(single, 3 * len(single)), []
    for pulses in 2, 3:
        summed = np.append(0, np.cumsum(np.maximum(fft.irfft(transform**pulses, 3 * len(single))[: len(single)], 0)))
        columns.append(total * np.diff(np.interp(model.edges_kev, edges + (pulses - 1) * edges[1] / 2, summed)))
    return np.column_stack(columns)
