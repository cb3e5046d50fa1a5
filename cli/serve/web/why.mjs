// The box that explains a URL or a host.

import { byId, html } from "./dom.mjs";
import { localTimes, time } from "./format.mjs";
import { ask, withQuery } from "./server.mjs";

let latest = 0;

function describe({ subject, verdict, time: at, lines }) {
  return [
    html("li", {}, html("b", {}, `${subject}: ${verdict.replace("unseen", "never seen")}`), " ",
      html("time", { datetime: at }, `as of ${time(at)}`)),
    ...lines.map((line) => html("li", {}, localTimes(line))),
  ];
}

// When only the store has failed, the answer still has what Redis knows.
function describeFailure(subject, { message, answer }) {
  return answer?.lines
    ? [...describe(answer), html("li", { class: "bad" }, message)]
    : [html("li", { class: "bad" }, `${subject}: ${message}`)];
}

export async function explain(subject) {
  const turn = ++latest;
  byId("subject").value = subject;
  byId("explanation").replaceChildren(html("li", { class: "muted" }, `Asking about ${subject}…`));
  const lines = await ask(withQuery("why", { subject }))
    .then(describe, (error) => describeFailure(subject, error));
  if (turn === latest) {
    byId("explanation").replaceChildren(...lines);
    byId("why").parentNode.scrollIntoView({ block: "nearest" });
  }
}

byId("why").addEventListener("submit", (event) => {
  event.preventDefault();
  explain(byId("subject").value);
});
