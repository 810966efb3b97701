// A person's input never reaches the game. It is recorded and then played, as a bot's is.

const INPUT_EVENTS = `keydown keyup keypress click auxclick dblclick contextmenu wheel dragstart
  mousedown mouseup mousemove mouseover mouseout mouseenter mouseleave
  pointerdown pointerup pointermove pointerover pointerout pointerenter pointerleave`.split(/\s+/);

class Person {
  #changes = []; // in the order in which they were made
  #held = new Set(); // keys by their code, and buttons by their number
  #share = [0.5, 0.5];
  #due = 0;
  slept = 0;

  install(win) {
    for (const type of INPUT_EVENTS) {
      const hear = (event) => {
        if (!event.isTrusted) return;
        event.stopImmediatePropagation();
        if (!type.startsWith("pointer")) event.preventDefault(); // That would mute the mouse's.
        if (type.startsWith("mouse")) this.#share = shareOf(event, win);
        if (/^(key|mouse)(down|up)$/.test(type) && !event.repeat) {
          const control = event.code ?? event.button,
            isDown = type.endsWith("down");
          this.#changes.push({ control, isDown, share: event.code ? null : this.#share });
        }
      };
      win.addEventListener(type, hear, { capture: true, passive: false });
    }
  }

  // A step has at most one change of each control, and of one button. The rest wait their turn.
  heard() {
    const changed = new Set();
    let share = null;
    while (this.#changes.length) {
      const next = this.#changes[0];
      if (changed.has(next.control) || (share && next.share)) break;
      changed.add(this.#changes.shift().control);
      share ??= next.share;
      if (next.isDown) this.#held.add(next.control);
      else this.#held.delete(next.control);
    }
    return { held: [...this.#held], share: share ?? this.#share };
  }

  async keepPace(mayYield) {
    const began = real.now();
    this.#due = Math.max(this.#due + FRAME, began - 6 * FRAME);
    if (mayYield && this.#due > began) await real.sleep(this.#due - began);
    this.slept += real.now() - began;
  }
}

function shareOf(event, win) {
  const [left, top] = cornerOf(win),
    within = (share) => Math.min(Math.max(share, 0), 1);
  return [(left + event.clientX) / (innerWidth - 1), (top + event.clientY) / (innerHeight - 1)].map(
    within,
  );
}
