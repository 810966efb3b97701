// Virtual time and seeded randomness: the page runs as fast as it can, and the same each time.

const FRAME = 1000 / 60;
const MICROTASK_ROUNDS = 12;
const FREE_READS = 1000,
  TIME_OF_A_READ = 0.002; // Or a wait on the clock would never end.
const LOOP_DEPTH = 3;
const DOUBLED_FOR = 5000, // A short animation may overlap itself.
  LONGEST_TURN = 50; // of a game's loop

const real = {
  now: performance.now.bind(performance),
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  sleep: (milliseconds) => new Promise((wake) => real.setTimeout(wake, milliseconds)),
};

function replace(owner, name, make) {
  if (owner?.[name]) owner[name] = make(owner[name]);
}

function defineGetter(owner, name, get) {
  Object.defineProperty(owner, name, { get, configurable: true });
}

// Without yielding to the browser, which would let a load land in the middle of a step.
async function runMicrotasks() {
  for (let round = 0; round < MICROTASK_ROUNDS; round++) await null;
}

class Clock {
  now = 0;
  isLoopDying = false; // while the exception that it died of is reported
  onDoubledLoop = () => {};
  #timers = new Map();
  #frameRequests = new Map();
  #lastId = 0;
  #frame = 0;
  #running = null;
  #reads = 0;
  #readsBegan = 0;

  get isIdle() {
    return !this.#timers.size && !this.#frameRequests.size;
  }

  install(win, epoch) {
    const add = (tasks, callback, more) => {
      const depth = (this.#running?.depth ?? -1) + 1;
      // A loop is a function that asks for itself. If it asks twice, there are two.
      const running = this.#running;
      const goesOn = running?.callback === callback && !running.repeats && !running.hasGoneOn;
      const loop = goesOn ? running.loop : { since: this.now, start: new Error() };
      if (goesOn) running.hasGoneOn = true;
      tasks.set(++this.#lastId, { id: this.#lastId, win, callback, depth, loop, ...more });
      return this.#lastId;
    };
    const timer =
      (repeats) =>
      (code, wanted, ...args) => {
        const least = repeats || this.#running?.depth > 4 ? 4 : 0; // as browsers clamp them
        const delay = Math.max(wanted | 0, least);
        const callback = typeof code === "function" ? code : () => win.eval(String(code));
        return add(this.#timers, callback, { args, delay, repeats, due: this.now + delay });
      };
    win.setTimeout = timer(false);
    win.setInterval = timer(true);
    win.clearTimeout = win.clearInterval = (id) => void this.#timers.delete(+id);
    win.requestAnimationFrame = win.webkitRequestAnimationFrame = (callback) =>
      add(this.#frameRequests, callback, { delay: FRAME });
    win.cancelAnimationFrame = win.webkitCancelAnimationFrame = (id) =>
      void this.#frameRequests.delete(+id);
    const idle = timer(false),
      deadline = { didTimeout: false, timeRemaining: () => this.#left() };
    win.requestIdleCallback = (callback) => idle(callback, FRAME, deadline);
    win.cancelIdleCallback = win.clearTimeout;

    const RealDate = win.Date,
      today = () => Math.floor(epoch + this.read());
    RealDate.now = today;
    win.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
      construct: (_, given, subclass) =>
        Reflect.construct(RealDate, given.length ? given : [today()], subclass),
      apply: () => new RealDate(today()).toString(),
    });
    win.Performance.prototype.now = () => this.read();
    defineGetter(win.Performance.prototype, "timeOrigin", () => epoch);
    defineGetter(win.PerformanceTiming.prototype, "navigationStart", () => epoch);
    defineGetter(win.Event.prototype, "timeStamp", () => this.now);
    defineGetter(win.AnimationTimeline.prototype, "currentTime", () => this.now);
    const births = new WeakMap(),
      clock = this;
    defineGetter(win.BaseAudioContext.prototype, "currentTime", function () {
      if (!births.has(this)) births.set(this, clock.now);
      return (clock.now - births.get(this)) / 1000;
    });
  }

  // A page that spins on the clock moves it on, and pays for that in real time.
  read() {
    if (++this.#reads === FREE_READS) this.#readsBegan = real.now();
    if (this.#reads > FREE_READS) {
      this.now += TIME_OF_A_READ;
      while (real.now() < this.#readsBegan + (this.#reads - FREE_READS) * TIME_OF_A_READ - 0.2);
    }
    return this.now;
  }

  async advance(milliseconds, afterFrame) {
    const end = this.now + milliseconds;
    for (;;) {
      let timer;
      for (const each of this.#timers.values()) if (!timer || each.due < timer.due) timer = each;
      const frameDue = (this.#frame + 1) * FRAME,
        due = Math.min(timer?.due ?? frameDue, frameDue);
      if (due > end + 1e-6) break;
      this.now = Math.max(this.now, due);
      if (timer?.due === due) {
        if (timer.repeats) timer.due = this.now + timer.delay;
        else this.#timers.delete(timer.id);
        await this.#run(timer, timer.args);
        continue;
      }
      this.#frame = Math.max(this.#frame + 1, Math.floor(this.now / FRAME));
      const time = this.now;
      for (const request of [...this.#frameRequests.values()]) {
        if (this.#frameRequests.delete(request.id)) await this.#run(request, [time]);
      }
      await afterFrame();
    }
    this.now = Math.max(this.now, end);
    this.#reads = 0;
  }

  #left() {
    return Math.max((this.#frame + 1) * FRAME - this.read(), 0);
  }

  async #run(task, args) {
    if (task.win.closed) return void this.#timers.delete(task.id); // of a frame that is gone
    this.#running = task;
    this.#reads = 0;
    try {
      task.callback.apply(task.win, args);
    } catch (error) {
      const goesOn = (other) => other.delay <= 2 * Math.max(task.delay, FRAME);
      const pending = [...this.#timers.values(), ...this.#frameRequests.values()];
      this.isLoopDying = task.depth >= LOOP_DEPTH && !pending.some(goesOn);
      task.win.reportError(error);
      this.isLoopDying = false;
    }
    await runMicrotasks();
    this.#running = null;
    if (!task.loop.isChecked && this.now - task.loop.since >= DOUBLED_FOR) this.#checkForTwin(task);
  }

  // A restart often starts the loop anew and leaves the old one running, at twice the speed.
  #checkForTwin({ callback, loop, delay, args }) {
    loop.isChecked = true;
    const isTwin = (other) =>
      other.callback === callback && other.loop !== loop && other.loop.isChecked;
    const pending = [...this.#timers.values(), ...this.#frameRequests.values()];
    if (delay <= LONGEST_TURN && !args?.length && pending.some(isTwin))
      this.onDoubledLoop(callback.name, loop.start);
  }
}

// A Weyl sequence through MurmurHash3's finaliser.
function seededRandom(seed) {
  const mix = (bits) => {
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  let state = mix(seed + 1);
  return () => mix((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
}

function installRandom(win, random) {
  win.Math.random = random;
  win.Crypto.prototype.getRandomValues = (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.forEach((_, at) => (bytes[at] = random() * 256));
    return array;
  };
  win.Crypto.prototype.randomUUID = () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => ((random() * 16) | 0).toString(16));
}
