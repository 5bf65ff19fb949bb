"""Peak memory of `skyspeck track --draw` on an H.264 clip, and on the same clip ten times over.

python benchmarks/track_memory.py CLIP [OPTIONS FOR track]
"""

import sys
import tempfile
from pathlib import Path

import av
from speed.bench import run_command


def as_transport_stream(clip, path):
    """The same packets in a container whose files can be joined end to end."""
    with av.open(clip) as source, av.open(str(path), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return path.read_bytes()


with tempfile.TemporaryDirectory() as work:
    path = Path(work, "clip.ts")
    once = as_transport_stream(sys.argv[1], path)
    for times in (1, 10):
        path.write_bytes(once * times)
        _, peak = run_command("track", path, "--draw", "--out", Path(work, str(times)), *sys.argv[2:])
        print(f"{times} x the clip: peak {peak:.0f} MB", flush=True)
