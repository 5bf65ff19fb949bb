"""Average a fine-tuned model with the one that it started from, which keeps most of what either knows.

python benchmarks/average.py START TUNED SHARE DATA OUT

SHARE is the weight of TUNED. The threshold and the scores in the card come from DATA's validation split.
"""

import sys
from pathlib import Path

from skyspeck.nn.runner import TorchRunner
from skyspeck.training.data import training_data
from skyspeck.training.finish import write_models
from skyspeck.training.start import trained_network
from skyspeck.training.validation import validate, with_scores


def main(start, tuned, share, data, out):
    (first, _), (network, card) = trained_network(start), trained_network(tuned)
    for name, weights in network.state_dict().items():
        if weights.is_floating_point():
            weights.lerp_(first.state_dict()[name], 1 - float(share))
    training, validation = training_data(data, None)
    card = with_scores(card, validate(TorchRunner(network, card), validation))
    print(card.scores)
    write_models(network, card, training, validation, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
