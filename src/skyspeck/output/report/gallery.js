// The crops. Only the rows in view exist as elements, so the number of objects does not matter.

const CARD = { width: 110, height: 130 };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function cropOf(object, colour) {
  const [left, top, right, bottom] = object.box;
  const outline = element("i");
  outline.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  outline.style.setProperty("--colour", colour);
  const image = element("img", { src: `data:image/jpeg;base64,${object.jpeg}`, alt: object.class });
  return element("div", { className: "crop" }, image, outline);
}

class Gallery {
  constructor(frame, colours, review, choose, toggle) {
    Object.assign(this, { frame, colours, review, choose, toggle, shown: [], cards: new Map() });
    frame.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  get across() {
    return Math.max(1, Math.floor((this.frame.firstChild.clientWidth + 6) / CARD.width));
  }

  reveal(object) {
    const top = Math.floor(this.shown.indexOf(object) / this.across) * CARD.height;
    this.frame.scrollTop = Math.max(Math.min(this.frame.scrollTop, top), top + CARD.height - this.frame.clientHeight);
  }

  draw() {
    const { frame, across, review } = this;
    frame.firstChild.style.height = `${Math.ceil(this.shown.length / across) * CARD.height}px`;
    const first = Math.max(0, Math.floor(frame.scrollTop / CARD.height) - 1) * across;
    const inView = this.shown.slice(first, first + (Math.ceil(frame.clientHeight / CARD.height) + 3) * across);
    for (const [object, card] of this.cards) {
      if (!inView.includes(object) && this.cards.delete(object)) card.remove();
    }
    inView.forEach((object, offset) => {
      if (!this.cards.has(object)) this.cards.set(object, frame.firstChild.appendChild(this.card(object)));
      const card = this.cards.get(object);
      const rejected = review.rejected.has(object.id);
      card.style.left = `${((first + offset) % across) * CARD.width}px`;
      card.style.top = `${Math.floor((first + offset) / across) * CARD.height + 3}px`;
      card.classList.toggle("chosen", object === review.chosen);
      card.classList.toggle("rejected", rejected);
      Object.assign(card.lastChild, rejected ? { textContent: "↺", title: "Restore" } : { textContent: "×", title: "Reject" });
    });
  }

  card(object) {
    const caption = element("p", {}, element("span", {}, object.class), element("b", {}, object.score.toFixed(2)));
    const reject = element("button", { type: "button", onclick: () => this.toggle(object) });
    const crop = cropOf(object, this.colours[object.class]);
    return element("div", { className: "card", onclick: () => this.choose(object) }, crop, caption, reject);
  }
}
