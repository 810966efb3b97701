// Without a GPU, WebGL takes most of a step. So a frame that is wiped before it is seen is not drawn.

const STEADY_CLEARS = 20; // in a row, after which the next one is expected
const DRAWS = [
  "drawArrays",
  "drawElements",
  "drawArraysInstanced",
  "drawElementsInstanced",
  "drawRangeElements",
];

class Drawing {
  seenAt = 0; // on the clock
  #clock;
  #bound = new WeakMap(); // each context's framebuffer
  #clears = new WeakMap(); // by framebuffer, or by context for its canvas
  #isReadBack = false; // The game's course may depend on its pixels.

  constructor(clock) {
    this.#clock = clock;
  }

  install(win) {
    for (const { prototype } of [win.WebGLRenderingContext, win.WebGL2RenderingContext]) {
      const intercept = (name, isSkipped) =>
        replace(
          prototype,
          name,
          (call) =>
            function (...args) {
              return isSkipped(this, ...args) ? undefined : call.apply(this, args);
            },
        );
      intercept("bindFramebuffer", (gl, use, framebuffer) => {
        if (use !== gl.READ_FRAMEBUFFER) this.#bound.set(gl, framebuffer);
      });
      intercept("readPixels", () => void (this.#isReadBack = true));
      intercept("clear", (gl, parts) => {
        if (parts & gl.COLOR_BUFFER_BIT) this.#noteClear(gl);
        return this.#isUnseen(gl);
      });
      for (const name of DRAWS) intercept(name, (gl) => this.#isUnseen(gl));
    }
    // The browser drops a 2D canvas's undrawn frames if it is cleared, but not if it is painted over.
    const { prototype } = win.CanvasRenderingContext2D;
    const { clearRect } = prototype;
    replace(
      prototype,
      "fillRect",
      (fillRect) =>
        function (...box) {
          if (!box[0] && !box[1] && paintsOver(this, box)) clearRect.apply(this, box);
          fillRect.apply(this, box);
        },
    );
  }

  #noteClear(gl) {
    const target = this.#bound.get(gl) ?? gl;
    const { now } = this.#clock;
    const last = this.#clears.get(target) ?? { now: -Infinity };
    if (last.now === now) return;
    const interval = now - last.now;
    const streak = interval < 3.5 * FRAME ? last.streak + 1 : 0;
    this.#clears.set(target, { now, interval, streak });
  }

  #isUnseen(gl) {
    const clear = this.#clears.get(this.#bound.get(gl) ?? gl);
    const isSteady = clear?.now === this.#clock.now && clear.streak >= STEADY_CLEARS;
    return isSteady && !this.#isReadBack && clear.now + clear.interval <= this.seenAt + 1e-6;
  }
}

function paintsOver(pen, [, , width, height]) {
  const isOpaque = /^#/.test(pen.fillStyle) && pen.globalAlpha === 1 && pen.filter === "none";
  if (!isOpaque || pen.globalCompositeOperation !== "source-over") return false;
  const { a, b, c, d, e, f } = pen.getTransform();
  return !(b || c || e || f) && a * width >= pen.canvas.width && d * height >= pen.canvas.height;
}
