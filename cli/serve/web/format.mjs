// Numbers and times as people read them.

export const NONE = "–";

export const count = (n) => Math.round(n).toLocaleString("en");
export const rate = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 100 ? 1 : 0 });
export const compact = (n) => n.toLocaleString("en", { notation: "compact" });
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(n) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  return `${rate(n / 1024 ** power)} ${units[power]}`;
}

export function duration(seconds) {
  const s = Math.round(seconds);
  const parts = [
    [Math.floor(s / 86400), "d"],
    [Math.floor(s / 3600) % 24, "h"],
    [Math.floor(s / 60) % 60, "m"],
    [s % 60, "s"],
  ];
  const first = parts.findIndex(([n]) => n > 0);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(([n]) => n > 0)
    .map(([n, unit]) => n + unit).join(" ");
}

// In the reader's time zone, with the date unless that is today.
export function time(instant) {
  const date = new Date(instant);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday
    ? { timeStyle: "medium", hourCycle: "h23" }
    : { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
}

// The server's sentences give times in UTC. This puts them in the zone of all the others.
export const localTimes = (text) =>
  text.replace(/(?<=^| )\d{4}-\d\d-\d\dT[\d:.]+Z(?=$|[ .,:;)])/g, time);
