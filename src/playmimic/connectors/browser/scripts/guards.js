// What would stop a run, take it away from the game, or carry over into the next match.

class Guards {
  destination = null; // of a link or a redirect that was held back
  #isRetired = false;

  install(win, log, hasSound) {
    const dialog =
      (answer) =>
      (text = "", suggestion = "") => {
        log.add("", [`[dialog] ${text}`]);
        return answer(suggestion);
      };
    win.alert = dialog(() => undefined);
    win.confirm = dialog(() => true);
    win.prompt = dialog((suggestion) => String(suggestion || "1"));
    win.print = win.close = () => {};
    if (win.navigator.serviceWorker)
      win.navigator.serviceWorker.register = () => new Promise(() => {});
    if (win.navigator.clipboard) win.navigator.clipboard.writeText = async () => {};

    // The browser would leave at a moment of its own, so it is sent there between two steps.
    if (win === window) {
      win.navigation.addEventListener("navigate", (event) => {
        if (event.destination.sameDocument || this.#isRetired) return;
        event.preventDefault();
        if (event.downloadRequest === null) this.destination = event.destination.url;
      });
    }
    for (const type of ["beforeunload", "pagehide", "unload"]) {
      win.addEventListener(type, (event) => this.#isRetired && silenceIfTrusted(event), true);
    }
    win.addEventListener("visibilitychange", silenceIfTrusted, true);
    for (const type of ["blur", "focus", "resize"]) {
      win.addEventListener(type, (event) => event.target === win && silenceIfTrusted(event), true);
    }
    pretend(win, "fullscreenElement", "requestFullscreen", "exitFullscreen", "fullscreenchange");
    pretend(
      win,
      "pointerLockElement",
      "requestPointerLock",
      "exitPointerLock",
      "pointerlockchange",
    );
    playOnTheClock(win, hasSound);
  }

  // Before the next match. A game that saves as it is left must not get to.
  retire() {
    this.#isRetired = true;
    sessionStorage.clear();
    window.name = "";
  }
}

// The browser grants these only after a real click.
function pretend(win, property, request, exit, event) {
  let holder = null;
  const handTo = async (element) => {
    holder = element;
    win.setTimeout(() => win.document.dispatchEvent(new win.Event(event, { bubbles: true })));
  };
  defineGetter(win.Document.prototype, property, () => holder);
  win.Element.prototype[request] = function () {
    return handTo(this);
  };
  win.Document.prototype[exit] = () => handTo(null);
}

// At many times its speed, real playback fails in ways that no player meets.
function playOnTheClock(win, hasSound) {
  const endings = new WeakMap(),
    media = win.HTMLMediaElement.prototype;
  replace(
    media,
    "play",
    (play) =>
      async function () {
        if (hasSound) play.call(this).catch(() => {});
        if (!endings.has(this)) listen.call(this, "ended", silenceIfTrusted, true);
        win.clearTimeout(endings.get(this));
        const end = () => this.loop || this.dispatchEvent(new win.Event("ended"));
        endings.set(this, win.setTimeout(end, 1000 * (Math.min(this.duration, 3600) || 1)));
      },
  );
  replace(
    media,
    "pause",
    (pause) =>
      function () {
        win.clearTimeout(endings.get(this));
        pause.call(this);
      },
  );
}
