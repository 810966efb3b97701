// CSS animations and transitions follow the virtual clock too, since games wait for their ends.

class Animations {
  #documents = [];
  #running = new Set();
  #seen = new WeakSet();
  #isStale = true;
  #time = 0;

  get progress() {
    return [...this.#running].map((animation) => animation.currentTime).join();
  }

  install(win) {
    this.#documents.push(win.document);
    for (const type of [
      "animationend",
      "webkitAnimationEnd",
      "transitionend",
      "webkitTransitionEnd",
    ]) {
      win.addEventListener(type, silenceIfTrusted, true);
    }
    const own = this;
    replace(
      win.Element.prototype,
      "animate",
      (animate) =>
        function (...args) {
          const animation = animate.apply(this, args);
          own.#adopt(animation);
          return animation;
        },
    );
  }

  noteChange() {
    this.#isStale = true;
  }

  moveTo(time) {
    for (const animation of [...this.#running]) {
      if (animation.playState === "running") animation.currentTime += time - this.#time;
      const hasEnded = animation.currentTime >= animation.effect?.getComputedTiming().endTime;
      if (hasEnded || animation.playState === "idle") this.#running.delete(animation);
      if (hasEnded) this.#finish(animation);
    }
    this.#time = time;
    if (!this.#isStale) return;
    this.#isStale = false;
    for (const each of this.#documents) each.getAnimations().forEach((one) => this.#adopt(one));
  }

  #adopt(animation) {
    if (this.#seen.has(animation)) return;
    this.#seen.add(animation);
    this.#running.add(animation);
    animation.playbackRate = 0;
    animation.currentTime = 0;
    animation.addEventListener("finish", silenceIfTrusted, true);
  }

  #finish(animation) {
    animation.playbackRate = 1;
    animation.finish();
    animation.dispatchEvent(new AnimationPlaybackEvent("finish"));
    const { animationName, transitionProperty: propertyName, effect } = animation;
    const elapsedTime = effect.getComputedTiming().activeDuration / 1000;
    const facts = { bubbles: true, animationName, propertyName, elapsedTime };
    const types = animationName ? ["animationend"] : propertyName ? ["transitionend"] : [];
    for (const type of types) {
      effect.target.dispatchEvent(
        new (animationName ? AnimationEvent : TransitionEvent)(type, facts),
      );
    }
  }
}

function silenceIfTrusted(event) {
  if (event.isTrusted) event.stopImmediatePropagation();
}
