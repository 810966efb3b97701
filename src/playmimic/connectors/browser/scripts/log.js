// The console, uncaught exceptions and rejected promises, as the lines of a log.

const MAX_ENTRIES = 100,
  MAX_LENGTH = 2000;

class Log {
  fatal = null; // the entry of the exception that the game's loop died of
  isLoading = false;
  #entries = [];

  install(win, clock) {
    const levels = { log: "", info: "", debug: "", warn: "WARNING", error: "ERROR" };
    for (const [method, level] of Object.entries(levels)) {
      win.console[method] = (...parts) => this.add(level, parts);
    }
    win.console.assert = (holds, ...parts) => {
      if (!holds) this.add("ERROR", ["Assertion failed:", ...parts]);
    };
    win.addEventListener("error", (event) => {
      if (!(event instanceof win.ErrorEvent) || /^ResizeObserver loop/.test(event.message)) return;
      const at = `    at ${event.filename}:${event.lineno}:${event.colno}`;
      const entry = this.#entry("ERROR", ["Uncaught", event.error ?? event.message], at);
      if (clock.isLoopDying) this.fatal ??= entry;
      else this.#keep(entry);
    });
    clock.onDoubledLoop = (name, start) => {
      const text = `The loop ${name || "of the game"} was started again, and both go on running`;
      this.#keep(this.#entry("ERROR", [text], start.stack));
    };
    win.addEventListener("unhandledrejection", ({ reason }) => {
      this.#keep(this.#entry("ERROR", ["Uncaught (in promise)", reason], ""));
    });
  }

  add(level, parts) {
    if (level !== "ERROR" && this.#entries.length >= MAX_ENTRIES) return;
    this.#keep(this.#entry(level, parts, level === "ERROR" ? new Error().stack : ""));
  }

  take() {
    return this.#entries.splice(0);
  }

  #keep(entry) {
    if (this.#entries.length < 2 * MAX_ENTRIES) this.#entries.push(entry);
  }

  #entry(level, parts, otherwise) {
    const stacks = [...parts.map((part) => part?.stack), otherwise].map(framesOf);
    const text = formatted(parts).slice(0, MAX_LENGTH);
    const stack = stacks.find((each) => each.length) ?? [],
      target = window.event?.target;
    const address = String(target?.url ?? target?.src ?? ""); // of what its handler is told about
    return { level, text, stack, address, loading: this.isLoading };
  }
}

function framesOf(stack) {
  const lines = typeof stack === "string" ? stack.split("\n") : [];
  return lines.filter((line) => /^\s+at .*:\d+/.test(line) && !line.includes(OWN_SOURCE));
}

function formatted([first, ...rest]) {
  const fill = (code) =>
    rest.length ? (code === "%c" ? (rest.shift(), "") : asText(rest.shift())) : code;
  const head = typeof first === "string" ? first.replace(/%[csdifoO]/g, fill) : asText(first);
  return [head, ...rest.map(asText)].join(" ");
}

// Only one level deep: a game may log its whole world in every frame.
function asText(value) {
  const flat = (key, part) => (key && typeof part === "object" && part ? "…" : part);
  try {
    const isData = Array.isArray(value) || String(value) === "[object Object]";
    return isData && typeof value !== "string" ? JSON.stringify(value, flat) : String(value);
  } catch {
    return "[object]";
  }
}
