// The pointer as events: hovering, clicks, capture, and drag and drop.

const DOUBLE_CLICK = 400;
const BUTTON_BITS = [1, 4, 2];
const FOCUSABLE = "a[href], button, input, select, textarea, iframe, [tabindex], [contenteditable]";

class Mouse {
  #keyboard;
  #place = null; // in the viewport's pixels
  #movement = [0, 0];
  #hovered = [];
  #pressedOn = new Map(); // by button
  #captor = null;
  #drag = null;
  #lastClick = null;

  constructor(keyboard) {
    this.#keyboard = keyboard;
  }

  install(win) {
    const own = this,
      elements = win.Element.prototype;
    elements.setPointerCapture = function () {
      own.#captor = this;
    };
    elements.releasePointerCapture = () => void (own.#captor = null);
    elements.hasPointerCapture = function () {
      return own.#captor === this;
    };
  }

  // It moves first, so that one step can click anywhere. `share` is of the viewport, or null.
  async hold(buttons, share, now) {
    if (!this.#place && buttons.length) share ??= [0.5, 0.5];
    const place = share?.map((along, axis) =>
      Math.round(along * ([innerWidth, innerHeight][axis] - 1)),
    );
    if (place && String(place) !== String(this.#place)) await this.#move(place);
    for (const button of [...this.#pressedOn.keys()]) {
      if (!buttons.includes(button)) await this.#release(button, now);
    }
    for (const button of buttons) if (!this.#pressedOn.has(button)) await this.#press(button);
  }

  async #move(place) {
    const [source, from] = [this.#pressedOn.get(0)?.closest("[draggable=true]"), this.#place];
    if (source && !this.#drag) {
      this.#drag = { source, dataTransfer: new DataTransfer() };
      if (!(await this.#send(source, "dragstart"))) this.#drag = null;
    }
    this.#place = place;
    if (this.#drag) return this.#dragOver(elementAt(...place));
    this.#movement = place.map((along, axis) => along - (from ?? place)[axis]);
    await this.#sendBoth(await this.#hover(), "move");
    this.#movement = [0, 0];
  }

  async #hover() {
    const captor = this.#captor?.isConnected ? this.#captor : document.pointerLockElement;
    const [before, now] = [this.#hovered, lineage(captor ?? elementAt(...this.#place))];
    this.#hovered = now;
    if (before[0] === now[0]) return now[0];
    if (before[0]) await this.#sendBoth(before[0], "out");
    for (const left of before.filter((each) => !now.includes(each)))
      await this.#sendBoth(left, "leave");
    await this.#sendBoth(now[0], "over");
    const entered = now.filter((each) => !before.includes(each)).reverse();
    for (const each of entered) await this.#sendBoth(each, "enter");
    return now[0];
  }

  async #press(button) {
    const target = await this.#hover();
    this.#pressedOn.set(button, target);
    if (await this.#sendBoth(target, "down", { button, detail: 1 })) {
      const next = target.closest(FOCUSABLE) ?? target.ownerDocument.defaultView.frameElement;
      if (next) next.focus({ preventScroll: true });
      else focused().blur();
    }
    if (button === 2) await this.#send(target, "contextmenu", { button });
  }

  async #release(button, now) {
    const pressed = lineage(this.#pressedOn.get(button));
    this.#pressedOn.delete(button);
    if (this.#drag && button === 0) return this.#drop();
    const under = await this.#hover(),
      target = lineage(under).find((each) => pressed.includes(each));
    await this.#sendBoth(under, "up", { button, detail: 1 });
    this.#captor = null;
    if (!target?.isConnected || target.closest(":disabled")) return;
    if (button) return this.#send(target, "auxclick", { button });
    const last = this.#lastClick,
      place = String(this.#place);
    const isDouble = last?.place === place && now - last.at < DOUBLE_CLICK;
    this.#lastClick = isDouble ? null : { place, at: now };
    if (await this.#send(target, "click", { detail: 1 + isDouble }))
      operate(target, this.#place[0]);
    if (isDouble) await this.#send(target, "dblclick", { detail: 2 });
  }

  async #dragOver(target) {
    const drag = this.#drag;
    await this.#send(drag.source, "drag");
    if (target !== drag.over) await this.#send(target, "dragenter");
    if (drag.over && target !== drag.over) await this.#send(drag.over, "dragleave");
    drag.over = target;
    drag.isWelcome = !(await this.#send(target, "dragover"));
  }

  async #drop() {
    await this.#send(this.#drag.over, this.#drag.isWelcome ? "drop" : "dragleave");
    await this.#send(this.#drag.source, "dragend");
    this.#drag = null;
  }

  async #sendBoth(target, what, more) {
    const mayFollow = await this.#send(target, `pointer${what}`, more);
    return (mayFollow || what !== "down") && this.#send(target, `mouse${what}`, more);
  }

  #send(target, type, more = {}) {
    const view = target.ownerDocument.defaultView,
      [left, top] = cornerOf(view);
    if (!view) return true; // Its frame is gone.
    const [screenX, screenY] = this.#place,
      [movementX, movementY] = this.#movement;
    const buttons = [...this.#pressedOn.keys()].reduce((bits, each) => bits | BUTTON_BITS[each], 0);
    const isDrag = /^dr/.test(type),
      isPlain = /^mouse|^dbl/.test(type);
    return dispatch(
      target,
      isDrag ? view.DragEvent : isPlain ? view.MouseEvent : view.PointerEvent,
      type,
      {
        ...{
          screenX,
          screenY,
          clientX: screenX - left,
          clientY: screenY - top,
          movementX,
          movementY,
        },
        ...{
          buttons,
          pointerId: 1,
          pointerType: "mouse",
          isPrimary: true,
          pressure: buttons && 0.5,
        },
        dataTransfer: this.#drag?.dataTransfer,
        ...this.#keyboard.modifiers,
        ...more,
      },
    );
  }
}

// The browser's own widgets heed only real clicks. A list goes on to its next option.
function operate(target, x) {
  if (target.matches("select")) target.selectedIndex = (target.selectedIndex + 1) % target.length;
  else if (target.matches("input[type=range]")) {
    const { left, width } = target.getBoundingClientRect(),
      min = +target.min;
    target.value = min + ((target.max || 100) - min) * ((x - left) / width);
  } else return;
  for (const type of ["input", "change"]) target.dispatchEvent(new Event(type, { bubbles: true }));
}

function lineage(element) {
  return element ? [element, ...lineage(element.parentElement)] : [];
}

function cornerOf(view) {
  if (!view?.frameElement) return [0, 0];
  const frame = view.frameElement,
    { left, top } = frame.getBoundingClientRect();
  const [x, y] = cornerOf(view.parent);
  return [x + left + frame.clientLeft, y + top + frame.clientTop];
}

function elementAt(x, y, root = document) {
  const [left, top] = cornerOf((root.ownerDocument ?? root).defaultView);
  const element = root.elementFromPoint(x - left, y - top) ?? root.documentElement ?? root.host;
  const inner = element.contentDocument ?? element.shadowRoot;
  return inner && inner !== root ? elementAt(x, y, inner) : element;
}
