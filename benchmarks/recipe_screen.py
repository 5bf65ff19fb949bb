"""What each setting of the recipe is worth: many are varied at once, in an orthogonal design.

    python benchmarks/recipe_screen.py DATA WORK --minutes 7 turn=0,0.25 frozen=2,0 side=192,288

N settings take the first power of two above N in runs, and each effect compares half of the runs with the
other half. Scores are on a slice of DATA split by clip. Runs that are already in WORK are resumed or kept.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.linalg import hadamard

import skyspeck


def main(data, work, settings, model, minutes):
    levels = {name: values.split(",") for name, _, values in (text.partition("=") for text in settings)}
    design = hadamard(2 ** len(levels).bit_length())[:, 1 : len(levels) + 1]  # [runs, settings] of +1 and -1
    scores = []
    for number, signs in enumerate(design):
        chosen = {name: pair[int(sign > 0)] for (name, pair), sign in zip(levels.items(), signs, strict=True)}
        out = work / str(number)
        begun = (out / "checkpoint.safetensors").exists()
        trained = skyspeck.train(data, model=model, minutes=minutes, settings=chosen, out=out, resume=begun)
        scores.append(100 * trained.card.scores["validation ap"])
        print(f"AP {scores[-1]:5.2f}  {chosen}", flush=True)
    print(f"mean AP {np.mean(scores):.2f}")
    for (name, (first, second)), effect in zip(
        levels.items(), 2 * design.T @ scores / len(design), strict=True
    ):
        print(f"{effect:+5.2f}  {name} {second} for {first}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("settings", nargs="+", metavar="NAME=A,B")
    parser.add_argument("--model", default="speck-n")
    parser.add_argument("--minutes", type=float, default=7, help="for each run")
    main(**vars(parser.parse_intermixed_args()))
