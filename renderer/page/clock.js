// Runs in every document before page.js and the document's own scripts. A page's timers run by a
// virtual clock, while frames come in real time. This puts on that clock what would wait for a
// frame, and keeps count of the work that takes real time.
(() => {
  "use strict";
  const FRAME_MS = 16;
  const REACTION_MS = 1500;
  const MOST_WORKER_PAUSES = 50;
  const IDLE = { didTimeout: false, timeRemaining: () => 50 };
  const later = window.setTimeout.bind(window);
  const cancel = window.clearTimeout.bind(window);
  const onRealFrame = window.requestAnimationFrame.bind(window);
  const now = performance.now.bind(performance);
  const { Promise } = window;
  window.requestAnimationFrame = (callback) => later(() => callback(performance.now()), FRAME_MS);
  window.requestIdleCallback = (callback) => later(() => callback(IDLE), 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = cancel;
  if (window !== window.top || !location.protocol.startsWith("http")) {
    return;
  }

  // page.js takes this from the window.
  const clock = (window.__trawlClock = { needsPause: false, isBusy, isReacting });
  const silentWorkers = new Set(); // since their start, or since the page's last message to them
  let workerPauses = 0;
  let tasks = 0;
  let hasWorker = false;
  let reportedMs = -Infinity;

  // Asked before each pause. Some workers never answer, so only so many pauses are spent on them.
  function isBusy() {
    return tasks > 0 || (silentWorkers.size > 0 && ++workerPauses <= MOST_WORKER_PAUSES);
  }

  // Whether a timer that an observer's callback has set may still be running.
  function isReacting() {
    return now() - reportedMs < REACTION_MS;
  }

  // Resolves in the next frame, and says whether the page has work that takes real time. A document
  // is not drawn without a body, nor while it expects an element, which by now will never come.
  Object.defineProperty(window, "__trawlFrame", {
    value: () => new Promise((resolve) => {
      const report = () => resolve(hasWorker || tasks > 0);
      document.querySelectorAll("link[blocking]").forEach((link) => link.removeAttribute("blocking"));
      return document.body ? onRealFrame(report) : report();
    }),
  });

  function onResult(owner, name, callback) {
    if (owner?.[name]) {
      owner[name] = new Proxy(owner[name], {
        apply(...given) {
          const result = Reflect.apply(...given);
          callback(result, given[1]);
          return result;
        },
      });
    }
  }

  function noteReports(callback) {
    return typeof callback !== "function" ? callback : function (...given) {
      reportedMs = now();
      return Reflect.apply(callback, this, given);
    };
  }

  // A pause gives observers a frame, and workers some real time.
  for (const name of ["IntersectionObserver", "ResizeObserver"]) {
    window[name] = new Proxy(window[name], {
      construct(target, [callback, ...rest], newTarget) {
        clock.needsPause = true;
        return Reflect.construct(target, [noteReports(callback), ...rest], newTarget);
      },
    });
  }

  window.Worker = new Proxy(Worker, {
    construct(...given) {
      const worker = Reflect.construct(...given);
      clock.needsPause = hasWorker = true;
      silentWorkers.add(worker);
      ["message", "error"].forEach((type) => worker.addEventListener(type, () => silentWorkers.delete(worker)));
      return worker;
    },
  });
  onResult(Worker.prototype, "postMessage", (_, worker) => silentWorkers.add(worker));
  onResult(Worker.prototype, "terminate", (_, worker) => silentWorkers.delete(worker));

  function countUntil(promise) {
    const end = () => tasks--;
    tasks++;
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

  // The event of an animation's end would wait for a frame, so a copy is sent in its place.
  function sendEarly(target, copy) {
    target.addEventListener(copy.type, function drop(event) {
      if (event.isTrusted && event.target === target &&
          ["animationName", "propertyName", "pseudoElement"].every((key) => event[key] === copy[key])) {
        event.stopImmediatePropagation();
        target.removeEventListener(copy.type, drop, true);
      }
    }, true);
    target.dispatchEvent(copy);
  }

  function end(animation) {
    if (animation.playState !== "running" || !animation.playbackRate) {
      return;
    }
    const { animationName, transitionProperty: propertyName, effect } = animation;
    const about = { animationName, propertyName, pseudoElement: effect.pseudoElement ?? "", bubbles: true };
    animation.finish();
    sendEarly(animation, new AnimationPlaybackEvent("finish"));
    if (animationName) {
      sendEarly(effect.target, new AnimationEvent("animationend", about));
    } else if (propertyName) {
      sendEarly(effect.target, new TransitionEvent("transitionend", about));
    }
  }

  const timed = new WeakSet();
  const stilled = new WeakSet();

  // An endless animation is paused, or the browser would make frames for it even in an idle tab.
  function endOnTime(animation) {
    const endMs = animation.effect?.getComputedTiming().endTime;
    if (endMs === Infinity && animation.playState === "running") {
      stilled.add(animation);
      animation.pause();
    } else if (!timed.has(animation) && Number.isFinite(endMs)) {
      timed.add(animation);
      if (stilled.has(animation)) {
        animation.play();
      }
      later(() => end(animation), endMs);
    }
  }

  function watchStyles(root) {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      later(() => {
        root.getAnimations().forEach(endOnTime);
        watchStyles(root);
      }, FRAME_MS);
    });
    observer.observe(root, { subtree: true, childList: true, attributes: true });
  }

  onResult(Element.prototype, "animate", endOnTime);
  onResult(Document.prototype, "startViewTransition", (transition) => transition.skipTransition());
  onResult(Element.prototype, "attachShadow", watchStyles);
  watchStyles(document);
})();
