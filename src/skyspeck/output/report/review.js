// The objects, the filters on them, and what the reader has rejected.

class Review {
  constructor({ columns, pictures }) {
    this.fields = Object.keys(columns).filter((name) => name !== "confirmed");
    this.objects = pictures.map(([jpeg, box], row) => {
      const values = Object.entries(columns).map(([name, column]) => [name, column[row]]);
      return { ...Object.fromEntries(values), jpeg, box };
    });
    this.confidence = 0;
    this.hiddenClasses = new Set();
    this.withDoubtful = false;
    this.chosen = null;
    // Every file:// page shares one store, so the key is a digest of this survey.
    const places = JSON.stringify([columns.lon, columns.lat, columns.class]);
    let digest = 0;
    for (let i = 0; i < places.length; i++) digest = (Math.imul(digest, 31) + places.charCodeAt(i)) | 0;
    this.key = `skyspeck ${places.length} ${digest}`;
    this.rejected = new Set();
    try {
      this.rejected = new Set(JSON.parse(localStorage.getItem(this.key)));
    } catch {} // a browser may deny storage; the page works without
  }

  passes(object) {
    return object.score >= this.confidence && (object.confirmed || this.withDoubtful);
  }

  get shown() {
    return this.objects.filter((object) => this.passes(object) && !this.hiddenClasses.has(object.class));
  }

  get kept() {
    return this.shown.filter((object) => !this.rejected.has(object.id));
  }

  toggle(object) {
    if (!this.rejected.delete(object.id)) this.rejected.add(object.id);
    try {
      localStorage.setItem(this.key, JSON.stringify([...this.rejected]));
    } catch {}
  }

  geojson() {
    const names = this.fields.filter((name) => name !== "lon" && name !== "lat");
    const features = this.kept.map((object) => ({
      type: "Feature",
      geometry: { type: "Point", coordinates: [object.lon, object.lat] },
      properties: Object.fromEntries(names.map((name) => [name, object[name]])),
    }));
    return JSON.stringify({ type: "FeatureCollection", features });
  }

  csv() {
    // The apostrophe keeps a spreadsheet from running a name as a formula, as in table.py.
    const formula = /(?:^|(?<=[;\t\r\n]))(?=['" ]*[=+\-@])|^(?=[' ]*[\t\r\n])/g;
    const text = (value) => `"${value.replace(formula, "'").replaceAll('"', '""')}"`;
    const cell = (value) => (typeof value === "string" ? text(value) : value);
    const rows = this.kept.map((object) => this.fields.map((name) => cell(object[name])));
    return [this.fields, ...rows].map((row) => `${row.join(",")}\n`).join("");
  }
}
