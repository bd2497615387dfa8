// The report's data, and how its values are told. Names reach the page as text only, never as markup.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const report = JSON.parse(one("#report").textContent);
const cameras = new Map(report.cameras.map((camera) => [camera.name, { ...camera, events: [] }]));
report.events.forEach((event, rank) => {
  event.rank = rank;
  event.epoch = event.time && Date.parse(event.time) / 1000;
});
const toReview = report.events.filter((event) => event.kind !== "recurring");
for (const event of toReview) cameras.get(event.camera).events.push(event);

const formatter = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: report.timezone, ...options });
const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const spansDays = report.steps.length && report.steps.at(-1)[0] - report.steps[0][0] > 90000;
const shortTime = formatter(spansDays ? { day: "numeric", month: "short", ...CLOCK } : CLOCK);
const longTime = formatter({ weekday: "short", day: "numeric", month: "short", ...CLOCK });

function offsetText(seconds) {
  const whole = Math.floor(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${pad(Math.floor(whole / 60) % 60)}:${pad(whole % 60)}`;
}

function lengthText(seconds) {
  if (seconds < 99.5) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function whenText(event, format) {
  const start = event.time ? format.format(event.epoch * 1000) : `${offsetText(event.start_s)} in`;
  return `${start} · ${lengthText(event.duration_s)}`;
}

const countText = (list) => list.length.toLocaleString("en");
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const mediaUrl = (name) => `${report.root}media/${name}`;

function fill(element, texts) {
  for (const field of all("[data-field]", element)) field.textContent = texts[field.dataset.field];
}

function make(tag, className, properties = {}) {
  return Object.assign(document.createElement(tag), { className }, properties);
}

// A browser may refuse storage to a page from disk. The page then forgets when it is closed.
function remembered(key) {
  try {
    return JSON.parse(localStorage.getItem(`camsift ${key}`));
  } catch {
    return null;
  }
}

function remember(key, value) {
  try {
    localStorage.setItem(`camsift ${key}`, JSON.stringify(value));
  } catch {}
}
