// Keys as events, with what the browser would do by default. Made in the page, they keep in step.

const REPEAT_AFTER = 500;
const TYPED_INTO =
  "textarea, [contenteditable], input:not([type=button], [type=submit], [type=checkbox], [type=radio], [type=range])";

class Keyboard {
  #held = new Map(); // by code
  #latest = null;

  get modifiers() {
    const isDown = (name) => this.#held.has(`${name}Left`) || this.#held.has(`${name}Right`);
    return { shiftKey: isDown("Shift"), ctrlKey: isDown("Control"), altKey: isDown("Alt") };
  }

  async hold(keys, now) {
    for (const key of [...this.#held.values()]) {
      if (!keys.some(({ code }) => code === key.code)) await this.#release(key);
    }
    if (this.#held.has(this.#latest?.key.code) && now - this.#latest.since >= REPEAT_AFTER) {
      await this.#press(this.#latest.key, true);
    }
    for (const key of keys.filter(({ code }) => !this.#held.has(code))) {
      this.#held.set(key.code, key);
      this.#latest = { key, since: now };
      await this.#press(key, false);
    }
  }

  async #press(key, repeat) {
    const target = focused(),
      text = this.#textOf(key),
      { ctrlKey, altKey } = this.modifiers;
    if (!(await this.#send("keydown", key, { repeat })) || ctrlKey || altKey) return;
    const isTyping = target.matches(TYPED_INTO),
      charCode = text === "Enter" ? 13 : text.charCodeAt();
    if (text === "Escape") dismiss(target.ownerDocument);
    if (text === "Tab") moveFocus(target, this.modifiers.shiftKey ? -1 : 1);
    if (text === "Backspace" && isTyping) target.ownerDocument.execCommand("delete");
    if (text.length > 1 && text !== "Enter") return;
    if (!(await this.#send("keypress", key, { repeat, charCode, keyCode: charCode }))) return;
    if (text !== "Enter") {
      if (isTyping) target.ownerDocument.execCommand("insertText", false, text);
    } else if (target.matches("button, a[href], [type=button], [type=submit]")) target.click();
    else if (isTyping) target.form?.requestSubmit();
  }

  async #release(key) {
    this.#held.delete(key.code);
    const target = focused(),
      isPressable = target.matches("button, input") && !target.matches(TYPED_INTO);
    if ((await this.#send("keyup", key)) && key.code === "Space" && isPressable) target.click();
  }

  #textOf(key) {
    return this.modifiers.shiftKey ? key.shifted : key.key;
  }

  async #send(type, key, more = {}) {
    const target = focused(),
      view = target.ownerDocument.defaultView;
    const facts = { ...key, key: this.#textOf(key), ...this.modifiers, ...more };
    const location = /^(Shift|Control|Alt)/.test(key.code) ? 1 + key.code.endsWith("Right") : 0;
    return dispatch(target, view.KeyboardEvent, type, { ...facts, which: facts.keyCode, location });
  }
}

function dismiss(page) {
  const top = [
    ...page.querySelectorAll("dialog:modal, [popover]:not([popover=manual]):popover-open"),
  ].at(-1);
  if (top?.popover) top.hidePopover();
  else if (top?.dispatchEvent(new Event("cancel", { cancelable: true }))) top.close();
}

function moveFocus(from, direction) {
  const scope = from.closest("dialog:modal") ?? from.ownerDocument;
  const canTake = (each) => each.tabIndex >= 0 && !each.disabled && each.checkVisibility();
  const order = [...scope.querySelectorAll(FOCUSABLE)].filter(canTake);
  order.at((order.indexOf(from) + direction) % order.length)?.focus({ preventScroll: true });
}

function focused() {
  let element = document.activeElement ?? document.documentElement;
  for (let inner; (inner = (element.shadowRoot ?? element.contentDocument)?.activeElement);)
    element = inner;
  return element;
}

// Gives whether the default may follow.
async function dispatch(target, Kind, type, facts) {
  const bubbles = !/^(mouse|pointer)(enter|leave)$/.test(type),
    view = target.ownerDocument.defaultView;
  const event = new Kind(type, { bubbles, cancelable: bubbles, composed: true, view, ...facts });
  const mayFollow = target.dispatchEvent(event);
  await runMicrotasks();
  return mayFollow;
}
