"""Average models that were fine-tuned from one start, which keeps most of what each knows.

python benchmarks/average.py DATA OUT RUN=WEIGHT RUN=WEIGHT ...

The card is the first run's, with the threshold and the scores of DATA's validation split.
"""

import sys
from pathlib import Path

from skyspeck.nn.runner import TorchRunner
from skyspeck.training.data import training_data
from skyspeck.training.finish import write_models
from skyspeck.training.start import trained_network
from skyspeck.training.validation import validate, with_scores


def main(data, out, first, *others):
    run, weight = first.rsplit("=", 1)
    (network, card), total = trained_network(run), float(weight)
    for run, weight in (other.rsplit("=", 1) for other in others):
        total, theirs = total + float(weight), trained_network(run)[0].state_dict()
        for name, tensor in network.state_dict().items():
            if tensor.is_floating_point():
                tensor.lerp_(theirs[name], float(weight) / total)
    training, validation = training_data(data, None)
    card = with_scores(card, validate(TorchRunner(network, card), validation))
    print(card.scores)
    write_models(network, card, training, validation, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
