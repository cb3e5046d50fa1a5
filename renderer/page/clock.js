// Runs in every document before page.js and the document's own scripts. A page's timers run by a
// virtual clock, and frames come only when they are asked for. This puts on that clock what would
// wait for a frame, and keeps count of the work that takes real time.
(() => {
  "use strict";
  const FRAME_MS = 16;
  const IDLE = { didTimeout: false, timeRemaining: () => 50 };
  const later = window.setTimeout.bind(window);
  const cancel = window.clearTimeout.bind(window);
  window.requestAnimationFrame = (callback) => later(() => callback(performance.now()), FRAME_MS);
  window.requestIdleCallback = (callback) => later(() => callback(IDLE), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = cancel;
  if (window !== window.top || !location.protocol.startsWith("http")) {
    return;
  }

  // page.js takes this from the window.
  const clock = (window.__trawlClock = { needsFrame: false, tasks: 0 });

  function onResult(owner, name, callback) {
    if (owner?.[name]) {
      owner[name] = new Proxy(owner[name], {
        apply(...given) {
          const result = Reflect.apply(...given);
          callback(result);
          return result;
        },
      });
    }
  }

  // Observers need a frame, and workers the pause that comes with it.
  for (const name of ["IntersectionObserver", "ResizeObserver", "Worker"]) {
    window[name] = new Proxy(window[name], {
      construct(...given) {
        clock.needsFrame = true;
        return Reflect.construct(...given);
      },
    });
  }

  function countUntil(promise) {
    const end = () => clock.tasks--;
    clock.tasks++;
    promise.then(end, end);
  }

  const countUntilEvent = (...types) => (target) =>
    countUntil(new Promise((end) => types.forEach((type) => target.addEventListener(type, end))));
  onResult(IDBFactory.prototype, "open", countUntilEvent("success", "error", "blocked"));
  onResult(IDBDatabase.prototype, "transaction", countUntilEvent("complete", "abort"));
  for (const [owner, names] of [
    [window.CacheStorage?.prototype, "open match"],
    [window.Cache?.prototype, "match put"],
    [window.SubtleCrypto?.prototype, "digest importKey deriveKey deriveBits decrypt sign"],
    [Blob.prototype, "text arrayBuffer"],
  ]) {
    names.split(" ").forEach((name) => onResult(owner, name, countUntil));
  }

  // The event of an animation's end would wait for a frame, so a copy of it is sent.
  function end(animation) {
    if (animation.playState !== "running" || !animation.playbackRate) {
      return;
    }
    const { animationName, transitionProperty: propertyName, effect } = animation;
    const about = { animationName, propertyName, pseudoElement: effect.pseudoElement ?? "", bubbles: true };
    animation.finish();
    animation.dispatchEvent(new AnimationPlaybackEvent("finish"));
    if (animationName) {
      effect.target.dispatchEvent(new AnimationEvent("animationend", about));
    } else if (propertyName) {
      effect.target.dispatchEvent(new TransitionEvent("transitionend", about));
    }
  }

  const timed = new WeakSet();

  function endOnTime(animation) {
    const endMs = animation.effect?.getComputedTiming().endTime;
    if (!timed.has(animation) && Number.isFinite(endMs)) {
      timed.add(animation);
      later(() => end(animation), endMs);
    }
  }

  function watchStyles() {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      later(() => {
        document.getAnimations().forEach(endOnTime);
        watchStyles();
      }, FRAME_MS);
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true });
  }

  onResult(Element.prototype, "animate", endOnTime);
  onResult(Document.prototype, "startViewTransition", (transition) => transition.skipTransition());
  watchStyles();
})();
