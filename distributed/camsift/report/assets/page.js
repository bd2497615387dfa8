// Wires the page's controls and keys, and shows it for the first time.

const hasRoomForPlayer = matchMedia("(min-width: 900px)");

function setFilters(values, group = null) {
  openGroup = group;
  for (const [name, value] of Object.entries(values)) filters[name].value = value;
  const selects = all("#filters select");
  for (const select of selects) select.classList.toggle("set", !!select.value);
  one("#clear").hidden = !selects.some((select) => select.value);
  for (const article of all("#cameras article")) {
    article.hidden = !!filters.camera.value && article.dataset.name !== filters.camera.value;
  }
  listEvents();
  const isWanted = hasRoomForPlayer.matches && !one("#events").hidden;
  if (isWanted && listed.length) choose(listed.includes(chosen) ? chosen : listed[0]);
  else dismiss();
}

function clearFilters(but = {}) {
  setFilters({ ...Object.fromEntries(all("#filters select").map((select) => [select.name, ""])), ...but });
}

function showView(view) {
  for (const tab of all("[data-view]")) {
    tab.ariaSelected = tab.dataset.view === view;
    one(`#${tab.dataset.view}`).hidden = tab.dataset.view !== view;
  }
}

function dismiss() {
  closePlayer();
  highlight(null);
}

// Called by nights.js, which all the nights' pages share.
function showNights(nights) {
  const menu = one("#nights");
  if (report.root) menu.add(new Option("The latest report", `${report.root}index.html`));
  for (const [night, label] of nights) {
    const option = new Option(label, `${report.root}nights/${encodeURIComponent(night)}/index.html`);
    menu.add(Object.assign(option, { disabled: night === report.night }));
  }
  menu.onchange = () => {
    const page = menu.value;
    menu.value = "";
    location.href = page;
  };
}

function onClick(selector, act) {
  for (const element of all(selector)) {
    element.onclick = (click) => {
      click.preventDefault();
      act(element.dataset);
    };
  }
}

onClick("[data-view]", ({ view }) => (showView(view), setFilters({})));
onClick("[data-camera]", ({ camera }) => (showView("cameras"), clearFilters({ camera })));
onClick("[data-events]", ({ events }) => (showView("events"), clearFilters({ camera: events })));
onClick("[data-step]", (data) => step(+data.step));
onClick("#player [data-mark]", ({ mark }) => markChosen(mark));
onClick("#clear", () => clearFilters());
onClick("#close", dismiss);
onClick("#export", exportMarks);
onClick("#theme", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember("theme", (dataset.theme = isDark ? "light" : "dark"));
});
one("#filters").onchange = () => setFilters({});

const KEYS = {
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  j: () => step(1),
  k: () => step(-1),
  r: () => markChosen("real"),
  f: () => markChosen("false"),
  u: () => markChosen(null),
  c: () => chosen && copySource(),
  " ": playOrPause,
  escape: dismiss,
};
// A filter that was set by pointer gives the keys back, or the next R would pick another of its choices.
let isByPointer = false;
document.onpointerdown = () => (isByPointer = true);
document.onchange = ({ target }) => isByPointer && target.blur();
document.onkeydown = (press) => {
  isByPointer = false;
  const act = KEYS[press.key.toLowerCase()];
  const isTaken = press.target.matches(/^[a-z]$/i.test(press.key) ? "select" : "select, video");
  const activates = press.key === " " && (!chosen || press.target.matches("button:not(.card), summary"));
  if (!act || isTaken || activates || press.ctrlKey || press.metaKey || press.altKey) return;
  press.preventDefault();
  act();
};

const whenNear = (act) =>
  new IntersectionObserver(
    (entries, observer) => entries.forEach((entry) => entry.isIntersecting && act(entry.target, observer)),
    { rootMargin: "900px" },
  );
whenNear((end, observer) => {
  if (cards.children.length >= listed.length) return;
  addCards(cards.children.length + CARDS_AT_A_TIME);
  // On a tall screen the end may still be near, which only observing it afresh reports.
  observer.unobserve(end);
  observer.observe(end);
}).observe(one("#more"));
const lanes = whenNear((article, observer) => {
  observer.unobserve(article);
  one(".lane-holder", article)?.append(laneOf(cameras.get(article.dataset.name), choose));
});
for (const article of all("#cameras article")) lanes.observe(article);

document.documentElement.dataset.theme = remembered("theme") ?? "";
showTally();
setFilters({});
