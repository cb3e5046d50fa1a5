// The operator's actions: pausing, resuming and retrying.

import { byId, setText } from "./dom.mjs";
import { localTimes, plural } from "./format.mjs";
import { ask } from "./server.mjs";

const NOTICE_MS = 8000;
const REST_MS = 600; // after an action, so that a second click does not undo the first

const WORDINGS = {
  pause: {
    during: (host) => `Pausing ${host || "the crawl"}…`,
    after: (host) => `Paused ${host || "the crawl"}. Requests in flight finish.`,
  },
  resume: {
    during: (host) => `Resuming ${host || "the crawl"}…`,
    after: (host) => `Resumed ${host || "the crawl"}.`,
  },
  retry: {
    during: () => "Queuing the dead jobs again…",
    after: (_, { retried, note }) => `Queued ${plural(retried, "dead job")} again. ${note ?? ""}`,
  },
};

let noticeTimer;

function notify(text, forMs) {
  setText(byId("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = forMs && setTimeout(() => setText(byId("notice"), ""), forMs);
}

// Does what the button says, and awaits `showResult` with the answer. The button is marked with
// aria-disabled meanwhile, because `disabled` would take the keyboard's focus from it.
export async function act(button, showResult) {
  const { action, subject: host = "" } = button.dataset;
  if (button.ariaDisabled) {
    return;
  }
  button.ariaDisabled = "true";
  notify(WORDINGS[action].during(host));
  try {
    const answer = await ask(action, { method: "POST", body: host });
    notify(WORDINGS[action].after(host, answer), answer.note ? 3 * NOTICE_MS : NOTICE_MS);
    await showResult(host, answer);
  } catch (error) {
    notify(`Could not ${action}: ${localTimes(error.message)}.`, 3 * NOTICE_MS);
  }
  setTimeout(() => { button.ariaDisabled = null; }, REST_MS);
}
