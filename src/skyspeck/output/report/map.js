// The map: backdrop, flight path and objects on one canvas. Places are metres east and south of an origin.

const METRES_A_DEGREE = 111195;
const PICK_RADIUS = 14;

class SurveyMap {
  constructor(canvas, data, review, choose) {
    Object.assign(this, { canvas, review, colours: data.colours, shown: [], centre: [0, 0], zoom: 0 });
    const first = data.backdrops[0]?.corners[0] ?? data.paths[0][0];
    const east = METRES_A_DEGREE * Math.cos((first[1] * Math.PI) / 180);
    const place = ([lon, lat]) => [(((lon - first[0] + 540) % 360) - 180) * east, (first[1] - lat) * METRES_A_DEGREE];
    this.stretch = (y) => (METRES_A_DEGREE * Math.cos(((first[1] - y / METRES_A_DEGREE) * Math.PI) / 180)) / east;
    for (const object of review.objects) object.place = place([object.lon, object.lat]);
    this.paths = data.paths.map((path) => path.map(place));
    this.backdrops = data.backdrops.map(({ corners, webp }) => {
      const image = Object.assign(new Image(), { onload: () => this.redraw(), src: `data:image/webp;base64,${webp}` });
      return { corners: corners.map(place), image };
    });
    new ResizeObserver(() => (this.zoom ? this.redraw() : this.fit())).observe(canvas);
    this.listen(choose);
  }

  listen(choose) {
    let dragged = 0;
    this.canvas.onpointerdown = (event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons) return;
      dragged += Math.hypot(movementX, movementY);
      this.centre = [this.centre[0] - movementX / this.zoom, this.centre[1] - movementY / this.zoom];
      this.redraw();
    };
    this.canvas.onclick = (event) => dragged < 5 && choose(this.objectAt(event.offsetX, event.offsetY));
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), [event.offsetX, event.offsetY]);
    };
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  projection() {
    const [width, height] = this.size;
    return ([x, y]) => [(x - this.centre[0]) * this.zoom + width / 2, (y - this.centre[1]) * this.zoom + height / 2];
  }

  fit() {
    const corners = this.backdrops.flatMap((backdrop) => backdrop.corners);
    const places = [...corners, ...this.paths.flat(), ...this.shown.map((object) => object.place)];
    const ends = [0, 1].map((axis) =>
      places.reduce(([low, high], at) => [Math.min(low, at[axis]), Math.max(high, at[axis])], [Infinity, -Infinity]),
    );
    this.centre = ends.map(([low, high]) => (low + high) / 2);
    this.zoom = 0.94 * Math.min(...ends.map(([low, high], axis) => this.size[axis] / Math.max(high - low, 10)));
    this.redraw();
  }

  zoomBy(factor, about = this.size.map((side) => side / 2)) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1e-5), 200);
    this.centre = this.centre.map((at, axis) => at + (about[axis] - this.size[axis] / 2) * (1 / this.zoom - 1 / zoom));
    this.zoom = zoom;
    this.redraw();
  }

  reveal(object) {
    const outside = this.projection()(object.place).some((at, axis) => at < 20 || at > this.size[axis] - 20);
    if (outside) this.centre = object.place;
  }

  objectAt(x, y) {
    const project = this.projection();
    let [nearest, reach] = [null, PICK_RADIUS];
    for (const object of this.shown) {
      const [u, v] = project(object.place);
      const distance = Math.hypot(u - x, v - y);
      if (distance < reach) [nearest, reach] = [object, distance];
    }
    return nearest;
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.draw();
    });
  }

  draw() {
    const [width, height] = this.size;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    const project = this.projection();
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const { corners, image } of this.backdrops) {
      const [[left, bottom], [right, top]] = corners.map(project);
      if (image.naturalWidth) pen.drawImage(image, left, top, right - left, bottom - top);
    }
    for (const path of this.paths) this.drawPath(pen, path.map(project));
    this.drawObjects(pen, project, width, height);
    if (this.review.chosen) {
      const { place, error_m } = this.review.chosen;
      Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#fff2", lineWidth: 1 });
      disc(pen, project(place), error_m * this.zoom);
      Object.assign(pen, { fillStyle: "#0000", lineWidth: 3 });
      disc(pen, project(place), 10);
    }
    this.drawScale(pen, height);
  }

  drawPath(pen, points) {
    Object.assign(pen, { strokeStyle: "#fffb", lineWidth: 1.5 });
    pen.setLineDash([6, 5]);
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
    pen.setLineDash([]);
    pen.fillStyle = "#fff";
    for (const [x, y] of points) pen.fillRect(x - 2, y - 2, 4, 4);
  }

  // Stamping one small picture for each colour is many times as fast as filling thousands of circles.
  drawObjects(pen, project, width, height) {
    const radius = Math.min(Math.max(0.6 * this.zoom, this.shown.length > 2000 ? 2 : 4), 7);
    const side = 2 * Math.ceil(radius + 1);
    const stamps = new Map();
    for (const object of this.shown) {
      const [x, y] = project(object.place);
      if (x < -side || y < -side || x > width + side || y > height + side) continue;
      const colour = this.review.rejected.has(object.id) ? "#8886" : this.colours[object.class];
      if (!stamps.has(colour)) stamps.set(colour, stamp(colour, radius, side));
      pen.drawImage(stamps.get(colour), Math.round(x - side / 2), Math.round(y - side / 2), side, side);
    }
  }

  drawScale(pen, height) {
    const pixelsAMetre = this.zoom / this.stretch(this.centre[1]);
    const decade = 10 ** Math.floor(Math.log10(140 / pixelsAMetre));
    const metres = decade * ([5, 2].find((step) => step * decade * pixelsAMetre <= 140) ?? 1);
    pen.fillStyle = "#000a";
    pen.fillRect(12, height - 46, 160, 34);
    Object.assign(pen, { fillStyle: "#fff", font: "12px system-ui, sans-serif" });
    pen.fillRect(22, height - 22, metres * pixelsAMetre, 3);
    const length = metres < 1000 ? `${+metres.toFixed(2)} m` : `${metres / 1000} km`;
    pen.fillText(`${length} · north is up`, 22, height - 29);
  }
}

function disc(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

function stamp(colour, radius, side) {
  const pixels = Math.ceil(side * devicePixelRatio);
  const canvas = Object.assign(document.createElement("canvas"), { width: pixels, height: pixels });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: colour, strokeStyle: "#000c", lineWidth: radius / 4 });
  pen.scale(pixels / side, pixels / side);
  disc(pen, [side / 2, side / 2], radius);
  return canvas;
}
