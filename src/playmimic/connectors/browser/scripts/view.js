// What the page shows. A screenshot takes many steps' time, so canvases are read here instead.

const UNSEEN_CHANGES = "iframe, video, animate, animateTransform, marquee";
const PAINTED = /^(img|svg|input|button|select|textarea)$/i;
const POINTED_AT = /^(click|dblclick|contextmenu|dragstart|drop|(mouse|pointer)(down|up))$/;
const CLICKABLE = "a[href], button, input, select, label, [role=button], [draggable=true]";
const TRANSPARENT = "rgba(0, 0, 0, 0)";

class View {
  #animations;
  #small;
  #observer = new MutationObserver(() => this.#noteChange());
  #layout = null;
  #hasShadows = false;
  #listening = new WeakSet();

  constructor([height, width], animations) {
    this.#animations = animations;
    this.#small = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  }

  install(win) {
    const own = this,
      everything = { subtree: true, childList: true, attributes: true, characterData: true };
    this.#observer.observe(win.document, everything);
    for (const type of ["load", "input", "scroll", "focusin", "focusout"]) {
      win.document.addEventListener(type, () => this.#noteChange(), true);
    }
    replace(
      win.Element.prototype,
      "attachShadow",
      (attach) =>
        function (options) {
          own.#hasShadows = true;
          return attach.call(this, options);
        },
    );
    replace(
      win.HTMLCanvasElement.prototype,
      "getContext",
      (get) =>
        function (kind, options) {
          // WebGL would clear its picture once the browser has shown it.
          const kept = /webgl/.test(kind) ? { ...options, preserveDrawingBuffer: true } : options;
          return get.call(this, kind, kept);
        },
    );
  }

  noteListener(target, type) {
    if (POINTED_AT.test(type)) this.#listening.add(target);
  }

  // `key` stands for all but the canvases, or is null where only a new screenshot will do.
  picture() {
    const progress = this.#animations.progress;
    if (this.#layout?.progress !== progress) this.#layout = this.#measure(progress);
    const { key, canvases } = this.#layout,
      small = this.#small,
      { width, height } = small.canvas;
    if (key === null || !canvases.length) return { key, holes: [], pixels: null };
    small.reset();
    small.scale(width / innerWidth, height / innerHeight);
    small.imageSmoothingQuality = "medium";
    try {
      for (const { canvas, box, colour } of canvases) {
        small.fillStyle = colour;
        small.fillRect(...box);
        small.drawImage(canvas, ...box);
      }
      const pixels = toBase64(new Uint8Array(small.getImageData(0, 0, width, height).data.buffer));
      return { key, holes: canvases.map(({ box, under }) => ({ box, under })), pixels };
    } catch {
      return { key: null, holes: [], pixels: null }; // A canvas with another host's picture in it.
    }
  }

  // The uncovered elements that are marked as clickable, as shares of the viewport.
  targets() {
    const isHand = (element) => element && getComputedStyle(element).cursor === "pointer";
    return [...document.querySelectorAll("body *")].flatMap((element) => {
      const hasHandler = this.#listening.has(element) || element.onclick || element.onmousedown;
      const isMarked =
        hasHandler ||
        element.matches(CLICKABLE) ||
        (isHand(element) && !isHand(element.parentElement));
      if (!isMarked || element.matches(":disabled") || leadsAway(element)) return [];
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
      const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y];
      const isOnTop =
        width > 0 &&
        height > 0 &&
        element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      const box = [x / innerWidth, y / innerHeight, width / innerWidth, height / innerHeight];
      const label = `${element.innerText || element.value || ""} ${element.id}`.slice(0, 80);
      return isOnTop ? [[...box, label]] : [];
    });
  }

  #noteChange() {
    this.#layout = null;
    this.#animations.noteChange();
  }

  #measure(progress) {
    const seen = [...document.querySelectorAll("body *")].filter(isVisible);
    const canvases = seen.filter((each) => each.matches("canvas"));
    const others = seen.filter(
      (each) => !canvases.some((canvas) => each.contains(canvas) || canvas.contains(each)),
    );
    const isPlain = (canvas) =>
      lineage(canvas).every(isPlainlyDrawn) && !others.some((other) => covers(other, canvas));
    if (
      this.#hasShadows ||
      seen.some((each) => each.matches(UNSEEN_CHANGES)) ||
      !canvases.every(isPlain)
    ) {
      return { progress, key: null };
    }
    const fields = [...document.querySelectorAll("input, textarea, select")].map((each) => [
      each.value,
      each.checked,
    ]);
    const told = [
      location.href,
      document.documentElement.outerHTML,
      fields,
      seen.indexOf(document.activeElement),
    ];
    const depth = (canvas) => +getComputedStyle(canvas).zIndex || 0;
    const layers = canvases.sort((a, b) => depth(a) - depth(b)).map(layerOf);
    return {
      progress,
      key: digest([...told, scrollX, scrollY, progress].join()),
      canvases: layers,
    };
  }
}

function isVisible(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const isInView =
    right > Math.max(left, 0) &&
    bottom > Math.max(top, 0) &&
    left < innerWidth &&
    top < innerHeight;
  return isInView && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

function isPlainlyDrawn(element) {
  const { opacity, filter, transform, backgroundImage } = getComputedStyle(element);
  const { a, b, d } = new DOMMatrix(transform);
  return opacity === "1" && filter === "none" && backgroundImage === "none" && a > 0 && d > 0 && !b;
}

function covers(element, canvas) {
  const [a, b] = [element, canvas].map((each) => each.getBoundingClientRect());
  if (
    a.left >= b.right - 1 ||
    b.left >= a.right - 1 ||
    a.top >= b.bottom - 1 ||
    b.top >= a.bottom - 1
  )
    return false;
  const { backgroundColor, backgroundImage } = getComputedStyle(element);
  const hasText = [...element.childNodes].some(
    (node) => node.nodeType === Node.TEXT_NODE && node.data.trim(),
  );
  return (
    hasText ||
    PAINTED.test(element.tagName) ||
    backgroundColor !== TRANSPARENT ||
    backgroundImage !== "none"
  );
}

function layerOf(canvas) {
  const { left, top, width, height } = canvas.getBoundingClientRect(),
    { clientLeft, clientTop } = canvas;
  const [colour, ...below] = lineage(canvas).map((each) => getComputedStyle(each).backgroundColor);
  const under = below.find((each) => each.startsWith("rgb(")) ?? "rgb(255, 255, 255)";
  const box = [left + clientLeft, top + clientTop, width - 2 * clientLeft, height - 2 * clientTop];
  return { canvas, box, colour, under };
}

function leadsAway(element) {
  const link = element.closest("a[href]");
  return (
    link &&
    /^(https?|mailto):/.test(link.protocol) &&
    (link.origin !== origin || link.target === "_blank")
  );
}

// Two rolling hashes of 32 bits.
function digest(text) {
  let [first, second] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
    second = (Math.imul(second, 0x5bd1e995) + text.charCodeAt(at)) | 0;
  }
  return `${first} ${second}`;
}

function toBase64(bytes) {
  return (
    bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
  );
}
