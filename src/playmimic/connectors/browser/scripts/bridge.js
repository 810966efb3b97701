// What playmimic calls. The scripts are one function of `settings`, run before the page's own.

if (window !== top) {
  // A frame of the game's own origin shares its clock. Any other runs by itself.
  if (window.frameElement) top.playmimic?.install(window);
  return;
}

const clock = new Clock();
const loads = new Loads();
const log = new Log();
const guards = new Guards();
const animations = new Animations();
const drawing = new Drawing(clock);
const view = new View(settings.size, animations);
const keyboard = new Keyboard();
const mouse = new Mouse(keyboard);
const person = settings.isVisible ? new Person() : null;
const random = seededRandom(settings.seed);
const expressions = Object.entries(settings.expressions).map(([name, code]) => {
  try {
    return [name, new Function(`return (${code}\n)`)];
  } catch (error) {
    return [
      name,
      () => {
        throw error;
      },
    ];
  }
});
const { stringify } = JSON;
let hearsInput = false;

function install(win) {
  person?.install(win);
  clock.install(win, settings.epoch);
  installRandom(win, random);
  log.install(win, clock);
  guards.install(win, log, settings.isVisible);
  for (const part of [animations, loads, drawing, view, mouse]) part.install(win);
  replace(
    win.EventTarget.prototype,
    "addEventListener",
    (add) =>
      function (type, ...rest) {
        for (const part of [loads, view]) part.noteListener(this ?? win, type);
        hearsInput ||= /^key/.test(type) || POINTED_AT.test(type);
        return add.call(this ?? win, type, ...rest);
      },
  );
}

async function step({ keys, buttons, share, milliseconds, isPaced, isSeen, wantsPicture }) {
  const began = real.now(),
    slept = person?.slept ?? 0;
  drawing.seenAt = isPaced ? 0 : isSeen ? clock.now + milliseconds : Infinity;
  await mouse.hold(buttons, share, clock.now);
  await keyboard.hold(keys, clock.now);
  await clock.advance(milliseconds, async () => {
    animations.moveTo(clock.now);
    if (isPaced) await person.keepPace(!loads.areUnderWay);
  });
  return read(wantsPicture, (real.now() - began - ((person?.slept ?? 0) - slept)) / 1000);
}

async function read(wantsPicture, seconds = 0) {
  log.isLoading = true;
  await loads.settle();
  log.isLoading = false;
  animations.moveTo(clock.now);
  const values = {},
    failures = {},
    { destination } = guards;
  guards.destination = null;
  for (const [name, evaluate] of expressions) {
    try {
      values[name] = plain(evaluate());
    } catch (error) {
      failures[name] = String(error);
    }
  }
  const isInert = clock.isIdle && !hearsInput,
    picture = wantsPicture ? view.picture() : null;
  return stringify({
    values,
    failures,
    seconds,
    picture,
    destination,
    isInert,
    needsFrames: loads.needsFrames,
    log: log.take(),
    fatal: log.fatal,
  });
}

// JSON has no NaN, and a game's objects may refer to each other.
function plain(value, depth = 0) {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || !value)
    return typeof value === "bigint" ? Number(value) : (value ?? null);
  if (depth > 3) return null;
  const parts = value[Symbol.iterator]
    ? [...value]
    : "x" in value
      ? [value.x, value.y]
      : Object.values(value);
  return parts.flatMap((part) => plain(part, depth + 1));
}

// For a list whose variables do not exist yet, as on a title screen: anything stands in for them.
function lengthOf(code) {
  const standIn = new Proxy(() => {}, {
    has: () => true,
    apply: () => standIn,
    get: (_, name) =>
      name === Symbol.toPrimitive ? () => 0 : typeof name === "symbol" ? undefined : standIn,
  });
  try {
    const list = new Function("all", `with (all) return (${code}\n)`)(standIn);
    return Array.isArray(list) ? list.length : null;
  } catch {
    return null;
  }
}

install(window);
const calls = { step, read, install, lengthOf };
const more = {
  picture: () => view.picture(),
  targets: () => view.targets(),
  heard: () => person.heard(),
  retire: () => guards.retire(),
};
Object.defineProperty(window, "playmimic", { value: { ...calls, ...more } });
