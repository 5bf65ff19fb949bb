// The controls, and keeping every part of the page in step with the review.

const part = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const ORDERS = {
  weakest: (a, b) => a.score - b.score,
  strongest: (a, b) => b.score - a.score,
  rarest: (a, b) => a.sightings / a.views - b.sightings / b.views || a.score - b.score,
};

const data = JSON.parse(part("data").textContent);
const review = new Review(data);
const map = new SurveyMap(part("map"), data, review, choose);
const gallery = new Gallery(part("gallery"), data.colours, review, choose, toggle);

function choose(object) {
  review.chosen = object;
  if (object) [map, gallery].forEach((view) => view.reveal(object));
  refresh();
}

function toggle(object) {
  review.toggle(object);
  refresh();
}

function tally(objects) {
  const counts = new Map();
  for (const object of objects) counts.set(object.class, (counts.get(object.class) ?? 0) + 1);
  return counts;
}

function classRow(name) {
  const box = element("input", { type: "checkbox", checked: true });
  box.onchange = () => {
    review.hiddenClasses[box.checked ? "delete" : "add"](name);
    refresh();
  };
  const row = element("label", {}, box, element("span", {}, name), element("b"));
  row.style.setProperty("--colour", data.colours[name]);
  return part("classes").appendChild(row);
}

function showChosen(object) {
  part("hint").hidden = Boolean(object);
  part("chosen").hidden = !object;
  if (!object) return;
  const facts = {
    Object: `${object.class} ${object.id}, confidence ${object.score.toFixed(2)}`,
    "Lat, lon": `${object.lat.toFixed(6)}, ${object.lon.toFixed(6)}`,
    Within: `${object.error_m.toFixed(1)} m`,
    "Seen in": `${object.sightings} of ${count(object.views, "view")}`,
    "Best in": object.frame ? `${object.source}, frame ${object.frame}` : object.source,
  };
  part("chosen-crop").replaceChildren(cropOf(object, data.colours[object.class]));
  part("facts").replaceChildren(
    ...Object.entries(facts).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
  part("reject").textContent = review.rejected.has(object.id) ? "Restore" : "Reject as a false alarm";
}

function refresh() {
  review.confidence = part("confidence").valueAsNumber;
  review.withDoubtful = part("doubtful").checked;
  map.shown = gallery.shown = review.shown;
  if (!map.shown.includes(review.chosen)) review.chosen = null;
  const counts = tally(review.objects.filter((object) => review.passes(object) && !review.rejected.has(object.id)));
  for (const [name, row] of classRows) {
    row.lastChild.textContent = (counts.get(name) ?? 0).toLocaleString("en");
    row.style.setProperty("--share", `${(100 * (counts.get(name) ?? 0)) / Math.max(1, ...counts.values())}%`);
  }
  const total = review.kept.length;
  part("total").textContent = total.toLocaleString("en");
  part("summary").textContent = `${total === 1 ? "object" : "objects"} in ${count(data.views, "view")}`;
  part("confidence-value").textContent = review.confidence.toFixed(2);
  part("rejected").textContent = `${review.rejected.size} rejected. Saving keeps the ${count(total, "object")} counted above.`;
  showChosen(review.chosen);
  map.redraw();
  gallery.draw();
}

function reorder() {
  review.objects.sort(ORDERS[part("order").value]);
  part("gallery").scrollTop = 0;
  refresh();
}

function save(name, type, text) {
  const link = element("a", { download: name, href: URL.createObjectURL(new Blob([text], { type })) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -gallery.across, ArrowDown: gallery.across }[event.key];
  if (step && !event.target.matches("select, [type=range]")) {
    event.preventDefault();
    choose(gallery.shown[review.chosen ? gallery.shown.indexOf(review.chosen) + step : 0] ?? review.chosen);
  } else if (["x", "X", "Delete"].includes(event.key) && review.chosen) {
    toggle(review.chosen);
  }
}

const classRows = [...tally(review.objects)].sort((a, b) => b[1] - a[1]).map(([name]) => [name, classRow(name)]);
const doubtful = review.objects.filter((object) => !object.confirmed).length;
const lowest = review.objects.reduce((low, object) => Math.min(low, object.score), 0.99);
document.title = `${data.title} · skyspeck survey`;
part("title").textContent = data.title;
part("notes").append(...[...data.notes, ...data.terms].map((note) => element("li", {}, note)));
part("doubtful-row").hidden = !doubtful;
part("doubtful-text").textContent = `Add ${doubtful} that most views do not confirm`;
part("confidence").min = part("confidence").value = Math.floor(lowest * 100) / 100;
part("confidence").oninput = part("doubtful").onchange = refresh;
part("order").onchange = reorder;
part("reject").onclick = () => toggle(review.chosen);
part("zoom-in").onclick = () => map.zoomBy(1.6);
part("zoom-out").onclick = () => map.zoomBy(1 / 1.6);
part("fit").onclick = () => map.fit();
part("save-geojson").onclick = () => save("objects-reviewed.geojson", "application/geo+json", review.geojson());
part("save-csv").onclick = () => save("objects-reviewed.csv", "text/csv", review.csv());
document.onkeydown = onKey;
reorder();
