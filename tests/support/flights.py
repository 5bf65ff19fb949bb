"""Drone photos and video of red cars on mottled ground, projected without the package's camera model."""

import math
from fractions import Fraction

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

LON, LAT = 10.0, 60.0
METRES_A_DEGREE = np.array([55_800.0, 111_412.3])  # published for 60 degrees of latitude
SIZE = (480, 360)
FOCAL = 24 / 34.6133 * SIZE[0]  # pixels: a 4:3 image has the diagonal of film that is 34.6 mm wide
HEIGHT = 30.0
DETAIL, EXTENT = 14, 140  # pixels a metre, and metres a side, of the ground

XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {}>{}</rdf:Description>'
    "</rdf:RDF></x:xmpmeta>"
)


def lonlat(metres):
    return np.asarray(metres) / METRES_A_DEGREE + [LON, LAT]


def metres(degrees):
    return (np.asarray(degrees) - [LON, LAT]) * METRES_A_DEGREE


def drone_photo(path, pixels=None, at=(LON, LAT), main=None, exif=None, as_elements=False, **xmp):
    """A JPEG from HEIGHT, looking straight down with north up. An XMP value of None leaves its tag out."""
    tags = Image.Exif()
    tags.update(main or {})
    tags[IFD.Exif] = {Base.FocalLengthIn35mmFilm: 24, **(exif or {})}
    if at is not None:
        lon, lat = ((abs(v) * 60 // 60, abs(v) * 60 % 60 // 1, abs(v) * 60 % 1 * 60) for v in map(float, at))
        tags[IFD.GPSInfo] = {
            GPS.GPSLongitude: lon,
            GPS.GPSLongitudeRef: "W" if at[0] < 0 else "E",
            GPS.GPSLatitude: lat,
            GPS.GPSLatitudeRef: "S" if at[1] < 0 else "N",
        }
    xmp = {"RelativeAltitude": HEIGHT, "GimbalYawDegree": 0, "GimbalPitchDegree": -90, **xmp}
    form = "<drone-dji:{0}>{1}</drone-dji:{0}>" if as_elements else 'drone-dji:{0}="{1}"'
    text = " ".join(form.format(name, value) for name, value in xmp.items() if value is not None)
    packet = XMP.format(*(("", text) if as_elements else (text, "")))
    image = Image.new("RGB", SIZE, "grey") if pixels is None else Image.fromarray(pixels)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=92, subsampling=0, exif=tags, xmp=packet.encode())
    return path


def parked_cars(seed=0, bays=12, ranks=(-6, 0, 12)):
    """East and north of cars that stand 2.5 m apart, with a bay in five empty."""
    places = np.array([((bay - bays / 2) * 2.5, y) for y in ranks for bay in range(bays)])
    return places[np.random.default_rng(seed).random(len(places)) < 0.8]


def ground_with(cars, mottled=True):
    """North is up, and 0, 0 in the middle."""
    side = DETAIL * EXTENT
    coarse = np.random.default_rng(1).integers(70, 160, (side // 9,) * 2, np.uint8)
    grey = cv2.resize(coarse, (side, side)) if mottled else np.full((side, side), 110, np.uint8)
    ground = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for east, north in cars:
        corners = (np.array([[-0.9, -2.2], [0.9, 2.2]]) + np.array([east, -north])) * DETAIL + side / 2
        (left, top), (right, bottom) = corners.round().astype(int)
        ground[top:bottom, left:right] = (255, 0, 0)
    return ground


def view_of(ground, place, yaw, height=HEIGHT):
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    turn = np.array([[cos, -sin], [sin, cos]]) * height / FOCAL * DETAIL
    shift = np.multiply(place, [DETAIL, -DETAIL]) + (len(ground) - 1) / 2 - turn @ (np.subtract(SIZE, 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(ground, np.column_stack([turn, shift]), SIZE, flags=flags)


def fly(folder, ground, waypoints, seed=0, gps_error=2.0):
    """A photo at each (east, north, yaw), whose GPS and compass are out."""
    rng = np.random.default_rng(seed)
    for number, (*place, yaw) in enumerate(waypoints):
        at = lonlat(place + rng.normal(0, gps_error, 2))
        recorded_yaw = yaw + rng.normal(0, 1.5)
        drone_photo(
            folder / f"DJI_{number:04}.JPG", view_of(ground, place, yaw), at, GimbalYawDegree=recorded_yaw
        )
    return folder


def film(path, ground, waypoints, with_angles=True, embedded=False):
    """A video of five frames a second, one at each waypoint, with its telemetry beside it or inside it."""
    import av

    cues = []
    for number, (*place, yaw) in enumerate(waypoints):
        lon, lat = lonlat(np.add(place, [1.5 * math.sin(number / 5), 1.5 * math.cos(number / 7)]))
        start, end = (f"00:00:{tick // 5:02},{tick % 5 * 200:03}" for tick in (number, number + 1))
        angles = f"[gb_yaw: {yaw} gb_pitch: -90.0 gb_roll: 0.0]" if with_angles else ""
        cues.append(
            f"{number + 1}\n{start} --> {end}\n[focal_len: 24.00] [latitude: {lat:.6f}]"
            f" [longitude: {lon:.6f}] [rel_alt: {HEIGHT} abs_alt: 99.0] {angles}\n"
        )
    srt = path.with_suffix(".SRT")
    srt.write_text("\n".join(cues))
    with av.open(path, "w") as video, av.open(srt) as subtitles:
        stream = video.add_stream(
            "h264", 5, {"crf": "15", "preset": "ultrafast"}, width=SIZE[0], height=SIZE[1]
        )
        track = video.add_stream_from_template(subtitles.streams[0]) if embedded else None
        for number, (*place, yaw) in enumerate(waypoints):
            frame = av.VideoFrame.from_ndarray(view_of(ground, place, yaw))
            frame.pts, frame.time_base = number, Fraction(1, 5)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
        for packet in subtitles.demux() if embedded else ():
            if packet.size:
                packet.stream = track
                video.mux(packet)
    if embedded:
        srt.unlink()
    return path


def assert_each_once(objects, cars, within=0.5):
    """The same pattern of places, apart from the shift and slight stretch that GPS leaves in the whole."""
    found = metres(np.column_stack([objects["lon"], objects["lat"]]))
    assert len(found) == len(cars)
    offsets = (found - found.mean(0) + cars.mean(0))[:, None] - cars
    nearest = np.linalg.norm(offsets, axis=2).argmin(1)
    assert (np.linalg.norm(found - cars[nearest], axis=1) < objects["error_m"]).all()
    here, there = (points @ [1, 1j] - (points @ [1, 1j]).mean() for points in (found, cars[nearest]))
    assert len(set(nearest)) == len(cars)
    assert np.abs(here * np.vdot(here, there) / np.vdot(here, here) - there).max() < within
