"""One set-up in a process of its own, so that no library's threads or settings touch another's.

    python contender.py SETUP_AS_JSON

Each line of standard input is a JSON list of files, and is answered with their times. Importing this file
needs neither skyspeck nor the peers.
"""

import json
import os
import sys
import time


def skyspeck_detector(model, **options):
    import skyspeck

    detector = skyspeck.Detector(model, **options)
    return lambda path: len(detector(path).scores)


def serve(setup):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print stays out of the answers
    if setup.pop("library") == "skyspeck":
        detect = skyspeck_detector(**setup)
    else:
        from peers import peer_detector

        detect = peer_detector(**setup)
    for line in sys.stdin:
        seconds, boxes, busy = [], [], time.process_time()
        for path in json.loads(line):
            start = time.perf_counter()
            boxes.append(detect(path))
            seconds.append(time.perf_counter() - start)
        cores = (time.process_time() - busy) / sum(seconds)
        print(json.dumps({"seconds": seconds, "boxes": boxes, "cores": cores}), file=answers, flush=True)


if __name__ == "__main__":
    serve(json.loads(sys.argv[1]))
