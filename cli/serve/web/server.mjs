// Requests to the server, and the loops that repeat them.

// The token is kept for this tab alone, and travels in a header, which no other site can forge.
// A failure has the `status` and the `answer` if the server gave one.
export async function ask(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) {
    throw Object.assign(new Error(answer.error_detail), { status: response.status, answer });
  }
  return answer;
}

export const withQuery = (path, query) => `${path}?${new URLSearchParams(query)}`;

// Returns a function that calls `work` unless that is running or resting. The rest is ten times as
// long as the work took, within bounds, so that an open page takes little from a large crawl.
export function throttled(work, leastRestMs) {
  let restsUntil = 0;
  return async (...args) => {
    const began = performance.now();
    if (began >= restsUntil) {
      restsUntil = Infinity;
      try {
        await work(...args);
      } finally {
        const tookMs = Math.min(performance.now() - began, leastRestMs);
        restsUntil = performance.now() + Math.max(leastRestMs, 10 * tookMs);
      }
    }
  };
}
