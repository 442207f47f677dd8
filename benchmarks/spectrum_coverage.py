"""How often a spectrum's 68 % intervals hold the truth, over random shots and calibrations made as pit tables.

python -m benchmarks.spectrum_coverage [--shots 500] [--first 0]
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
from tests.made_up_shots import FRAME_CM2, SEARCH, Detector, exponential, figures_of, random_curve, true_rates


def random_trial(seed):
    """A spectrum's figures, the truth, and the seconds that it took."""
    rng = np.random.default_rng(seed)
    detector = Detector(
        random_curve(rng),
        spread=rng.uniform(0.015, 0.05),
        look=rng.choice([0, rng.uniform(0.15, 0.45)], p=[0.35, 0.65]),
        chip_scatter=rng.choice([0, rng.uniform(0, 0.03)]),
        frame_scatter=rng.uniform(0, 0.015),
        focus_error=rng.uniform(0.005, 0.03),
        black_share=rng.choice([0, 0.4], p=[0.75, 0.25]),
    )
    calibration = detector.calibration(rng)
    temperature, foil_um = rng.uniform(0.4, 1.6), rng.choice([0, 10], p=[0.7, 0.3])
    cutoff, limited = rng.uniform(2, 5), not foil_um and rng.random() < (0.2 if detector.look else 0.7)
    start = rng.uniform(0.95, 1.2) if limited else rng.choice([0, rng.uniform(0, 0.3)])
    draw = exponential(temperature, start, cutoff, foil_um)
    # The shot is out of focus by as much as is stated: in proportion to the radius, and partly by whole pixels.
    scale, added_px = rng.normal(0, detector.focus_error), rng.normal(0, detector.focus_error) * 10
    peak_px = detector.radius(np.geomspace(0.1, 3, 100)).max()

    def defocused(energy):
        return np.maximum(detector.radius(energy) * (np.exp(scale) - added_px / peak_px) + added_px, 0.1)

    arriving = draw(rng, 100_000)
    countable = np.mean((arriving > 0) & (defocused(np.maximum(arriving, 1e-9)) >= SEARCH.min_radius_px))
    frames = 40
    per_frame = np.exp(rng.uniform(np.log(300), np.log(4000))) / frames / countable
    unevenness = rng.choice([0.01, 0.4])
    means = per_frame * rng.gamma(unevenness**-2, unevenness**2, frames)
    at_shot, blank, dirt = replace(detector, radius=defocused), None, None
    if rng.random() < 0.25:

        def dirt(rng, pits):
            count = rng.poisson(0.2 * per_frame * countable)
            return np.concatenate([pits, at_shot.pits(rng, rng.uniform(1.2, 5, count))])

        blank = at_shot.chip(rng, "blank", draw, [0] * frames, alter=dirt, role="blank")
    shot = at_shot.chip(rng, "shot", draw, means, alter=dirt, role="shot", absorber_al_um=foil_um)
    started = time.process_time()
    figures = figures_of(shot, calibration, blank, min_mev=0.9 if limited else None)
    truth = {
        "temperature": temperature,
        "cutoff": cutoff,
        "fluence": per_frame * countable / FRAME_CM2,
        "bins": true_rates(draw, figures.edges_mev, per_frame),
        "branch_known": limited or detector.look > 0,
        "suspects": calibration.suspects,
    }
    return figures, truth, time.process_time() - started


def covers(truth, low, high):
    return (low or 0) <= truth <= (np.inf if high is None else high)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    outcomes, seconds = defaultdict(list), []
    for seed in range(options.first, options.first + options.shots):
        figures, truth, took = random_trial(seed)
        seconds.append(took)
        fit, fluence = dict(figures.fit), figures.fluence
        outcomes["a sound chip is named as not belonging"].append(bool(truth["suspects"]))
        outcomes["the exponential is rejected"].append(fit["status"] == "poor_fit")
        if fit["p_value"] is not None:
            outcomes["the goodness of fit has p < 0.05"].append(fit["p_value"] < 0.05)
        outcomes["fluence: interval holds the truth"].append(covers(truth["fluence"], fluence.low, fluence.high))
        for name in "temperature", "cutoff":
            value, low, high = (fit[f"{name}{end}_mev"] for end in ("", "_low", "_high"))
            outcomes[f"{name}: {'interval' if value else 'bound'} holds the truth"].append(
                covers(truth[name], low, high)
            )
            if value:
                widened = value * (low / value) ** 4, value * (high / value) ** 4
                outcomes[f"{name}: off by over four times its error"].append(far := not covers(truth[name], *widened))
                if far:
                    print(f"seed {seed}: {name} {value:.3f} ({low:.3f} to {high:.3f}), truly {truth[name]:.3f}")
        for rate, low, high in zip(truth["bins"], figures.dn_de_low, figures.dn_de_high, strict=True):
            kind = "bins with protons: interval holds the truth" if rate else "bins without: interval reaches zero"
            outcomes[kind].append(covers(rate, low, high))
    for name, results in sorted(outcomes.items()):
        print(f"{name}: {np.mean(results):.1%} of {len(results)}")
    print(f"CPU seconds for a spectrum: median {np.median(seconds):.2f}, most {max(seconds):.2f}")


if __name__ == "__main__":
    main()
