// What the browser does in its own time. The clock waits for it, so that it ends in the same step.

const PATIENCE = 2000,
  LONG_PATIENCE = 30000;
const MEDIA_READY = ["loadedmetadata", "loadeddata", "canplay", "canplaythrough"];

class Loads {
  needsFrames = false; // The browser tells the page some things only with a real frame.
  #pending = new Set();
  #latest = null;
  #channel = new MessageChannel();

  get areUnderWay() {
    return this.#pending.size > 0;
  }

  install(win) {
    const own = this;
    const promising = [
      [PATIENCE, win, "fetch"],
      [PATIENCE, win.ReadableStreamDefaultReader.prototype, "read"],
      [PATIENCE, win.Response.prototype, "arrayBuffer", "blob", "bytes", "json", "text"],
      [LONG_PATIENCE, win, "createImageBitmap"],
      [LONG_PATIENCE, win.Blob.prototype, "arrayBuffer", "text"],
      [LONG_PATIENCE, win.HTMLImageElement.prototype, "decode"],
      [LONG_PATIENCE, win.BaseAudioContext.prototype, "decodeAudioData"],
      [LONG_PATIENCE, win.FontFace.prototype, "load"],
      [LONG_PATIENCE, win.WebAssembly, "compile", "compileStreaming"],
      [LONG_PATIENCE, win.WebAssembly, "instantiate", "instantiateStreaming"],
    ];
    for (const [patience, owner, ...names] of promising) {
      for (const name of names) {
        replace(
          owner,
          name,
          (begin) =>
            function (...args) {
              return own.#inTurn(begin.apply(this, args), patience);
            },
        );
      }
    }
    const announcing = [
      [["loadend"], win.XMLHttpRequest.prototype, "send"],
      [["loadend"], win.FileReader.prototype, "readAsArrayBuffer", "readAsDataURL", "readAsText"],
      [["success", "error", "blocked"], win.IDBFactory.prototype, "open"],
      [["complete", "abort"], win.IDBDatabase.prototype, "transaction"],
    ];
    for (const [events, owner, ...names] of announcing) {
      for (const name of names) {
        replace(
          owner,
          name,
          (begin) =>
            function (...args) {
              const result = begin.apply(this, args);
              if (result || this.readyState === 1) own.#until(result ?? this, events);
              return result;
            },
        );
      }
    }
    afterSetting(win.HTMLImageElement.prototype, "src", (image) => {
      if (image.loading !== "lazy") this.#until(image, ["load", "error"]);
    });
    for (const observer of [win.ResizeObserver, win.IntersectionObserver]) {
      replace(
        observer.prototype,
        "observe",
        (observe) =>
          function (...args) {
            own.#waitForAFrame();
            return observe.apply(this, args);
          },
      );
    }
    const dialogs = new MutationObserver(() => this.#waitForAFrame()); // for the event of a close
    dialogs.observe(win.document, { subtree: true, attributeFilter: ["open"] });
    for (const type of MEDIA_READY) {
      afterSetting(win.HTMLElement.prototype, `on${type}`, (media) =>
        this.noteListener(media, type),
      );
    }
  }

  // A sound is waited for only if the game does.
  noteListener(target, type) {
    this.needsFrames ||= /^scroll/.test(type);
    if (!MEDIA_READY.includes(type)) return;
    queueMicrotask(() => {
      const isLoading = target.readyState < 4 && target.networkState && target.preload !== "none";
      if (isLoading && !target.error) this.#until(target, [type, "error"]);
    });
  }

  async settle() {
    const deadline = real.now() + LONG_PATIENCE;
    do {
      await Promise.all(this.#pending);
      await new Promise((done) => {
        this.#channel.port1.onmessage = done; // once the browser's other tasks have had a turn
        this.#channel.port2.postMessage(null);
      });
    } while (this.areUnderWay && real.now() < deadline);
  }

  #waitForAFrame() {
    this.needsFrames = true;
    this.#waitFor(new Promise(real.requestAnimationFrame), PATIENCE);
  }

  // Results arrive in the order in which they were asked for.
  #inTurn(promise, patience) {
    const turn = Promise.allSettled([this.#latest, promise]);
    this.#latest = this.#waitFor(turn, patience);
    return turn.then(() => promise);
  }

  #until(target, types) {
    const listening = new AbortController(),
      { signal } = listening;
    const done = new Promise((end) => {
      types.forEach((type) => listen.call(target, type, end, { signal }));
    });
    this.#waitFor(done, PATIENCE).then(() => listening.abort());
  }

  #waitFor(promise, patience) {
    let timeout;
    const wait = new Promise((end) => {
      promise.then(end);
      timeout = real.setTimeout(end, patience);
    }).then(() => {
      real.clearTimeout(timeout);
      this.#pending.delete(wait);
    });
    this.#pending.add(wait);
    return wait;
  }
}

const listen = EventTarget.prototype.addEventListener;

function afterSetting(owner, name, then) {
  const { get, set } = Object.getOwnPropertyDescriptor(owner, name);
  Object.defineProperty(owner, name, {
    get,
    set(value) {
      set.call(this, value);
      then(this);
    },
  });
}
