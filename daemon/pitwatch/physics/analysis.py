"""The steps from a chip's pits to its two fitted spectra."""

import math

import numpy as np

from pitwatch.physics.binning import binning_of
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.density import Sample, density, sample_of
from pitwatch.physics.efficiency import Efficiency
from pitwatch.physics.exponential import Exponential
from pitwatch.physics.fates import energies_of, screen
from pitwatch.physics.fluence import fluence_of
from pitwatch.physics.folding import Counted, fold_of
from pitwatch.physics.profiles import decide
from pitwatch.physics.rates import Unfolded
from pitwatch.physics.scope import scope_of
from pitwatch.physics.specimen import PhysicsError, Specimen
from pitwatch.physics.unfolding import Unfolding
from pitwatch.records import Floats, Table
from pitwatch.settings import PitSettings


class Analysis:
    """Screen the pits, count them in cells, and fit them as an exponential and bin by bin."""

    def __init__(
        self,
        chip: Specimen,
        blank: Specimen | None,
        calibration: Calibration,
        choices: Choices,
        search: PitSettings,
        efficiency: Efficiency,
    ) -> None:
        self.sample = _sample(chip, efficiency)
        self.scope = scope = scope_of(calibration, choices, self.sample, efficiency, search, chip.focus_error)
        self.screened = screen(self.sample.pits, scope, calibration.cuts, choices)
        self.shot, self.blank = Counted(self.sample, self.screened == ""), None
        if blank:
            unexposed = _sample(blank, efficiency)
            self.blank = Counted(unexposed, screen(unexposed.pits, scope, calibration.cuts, choices) == "")
        self.density = density(self.sample, self.shot.protons, chip.crowded_frames)
        doubtful = self.screened == "uncalibrated_appearance"
        self.fluence = fluence_of(self.shot, self.blank, doubtful, chip.crowded_frames)

        self.binning = binning_of(scope)
        self.fold = fold_of(scope, self.binning, self.shot, self.blank)
        self.foil_um = chip.details.absorber_al_um or 0
        foil_error_um = (chip.details.absorber_tolerance_um or 0) / math.sqrt(3) if self.foil_um else 0
        self.exponential = Exponential(self.fold, scope, self.binning, self.foil_um, foil_error_um)
        self.fit, self.solutions = decide(self.exponential)
        unfolding = Unfolding(self.fold, scope, self.binning, self._known_shift())
        area = self.sample.area_megapixels
        self.unfolded = Unfolded(unfolding, self.binning, scope.response, scope.shifts, self.fluence, area)

    @property
    def window_mev(self) -> tuple[float, float]:
        return float(self.binning.edges_mev[0]), float(self.binning.edges_mev[-1])

    def pit_energies(self) -> Table:
        """Each pit's fate, and its energy if it has one of its own."""
        pits = self.sample.pits
        look_used = self.fold.look_used[np.digitize(np.log(pits["radius"]), self.fold.edges[1:-1])]
        return energies_of(pits, self.screened, self.scope, look_used, self.window_mev, self.foil_um)

    def contradicting_pits(self) -> int:
        """Those that could be counted, but that no possible proton can leave."""
        radii, (smallest, largest) = self.sample.pits["radius"], self.scope.countable_px
        return int(((self.screened == "out_of_range") & (radii >= smallest) & (radii <= largest)).sum())

    def _known_shift(self) -> Floats | None:
        """Where the curve lies on this chip, if the exponential has settled that without guessing the branch."""
        one_branch = not (self.scope.span("rising") and self.scope.span("falling"))
        if self.fit.status == "decided" and self.fit.temperature_mev and (one_branch or self.fold.look_used.any()):
            return self.exponential.calibrated_shift(self.solutions[0].values)
        return None


def _sample(chip: Specimen, efficiency: Efficiency) -> Sample:
    if (sample := sample_of(chip.views, chip.blurred_by_burst, efficiency)) is None:
        raise PhysicsError(f"{chip.id} has no sharp frames.")
    return sample
