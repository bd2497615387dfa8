// The list of events: filtering, cards, and stepping through them.

const filters = one("#filters").elements;
const cards = one("#cards");
const CARDS_AT_A_TIME = 48;
const MARK_NAMES = { real: "✓ Real", false: "False" };
let listed = [];
let openGroup = null;

function passesCameraAndMark(event) {
  const { camera, mark } = filters;
  return (!camera.value || event.camera === camera.value) && (!mark.value || (event.mark ?? "none") === mark.value);
}

// Recurring events are listed only when they are asked for.
function passesAllButTime(event) {
  const kind = filters.kind.value;
  const isOfKind = kind ? event.kind === kind : event.kind !== "recurring";
  return isOfKind && passesCameraAndMark(event) && (!openGroup || event.group === openGroup);
}

// Each group of like events is one card, which lists them all when it is clicked.
function listGroups() {
  const isFolded = (event) =>
    event.kind === "recurring" && passesCameraAndMark(event) && fallsBetween(event, filters.from.value, filters.to.value);
  const recurring = filters.kind.value ? [] : report.events.filter(isFolded);
  const groups = [...Map.groupBy(recurring, (event) => event.group).values()];
  const fold = one("#recurring");
  fold.hidden = !groups.length;
  one("summary", fold).textContent =
    `Odd, but it recurs: ${countText(recurring)} in ${countText(groups)} ${groups.length === 1 ? "group" : "groups"}`;
  fold.ontoggle = () => one("#groups").replaceChildren(...(fold.open ? groups.map(groupCardOf) : []));
  fold.ontoggle();
}

function groupCardOf(group) {
  const card = cardOf(group[0]);
  one(".score", card).textContent = `${countText(group)} alike`;
  card.onclick = () => setFilters({ kind: "recurring" }, group[0].group);
  return card;
}

function fallsBetween(event, from, to) {
  if (!from && !to) return true;
  return !!event.time && (!to || event.epoch < +to) && (!from || event.epoch + event.duration_s > +from);
}

function listEvents() {
  const candidates = report.events.filter(passesAllButTime);
  listed = candidates.filter((event) => fallsBetween(event, filters.from.value, filters.to.value));
  if (filters.order.value) listed.sort((a, b) => !a.time - !b.time || (a.epoch ?? a.at) - (b.epoch ?? b.at));
  cards.replaceChildren();
  addCards(CARDS_AT_A_TIME);
  showOverview(candidates);
  listGroups();
  one("#shown-count").textContent = countText(listed);
  one("#no-match").hidden = listed.length > 0 || !one("#filters .set");
}

// Cards are made as they are scrolled to, so that thousands of events open at once.
function addCards(count) {
  cards.append(...listed.slice(cards.children.length, count).map(cardOf));
}

function cardOf(event) {
  const card = one("#card").content.firstElementChild.cloneNode(true);
  fill(card, { camera: event.camera, when: whenText(event, shortTime), reason: sentence(event.reason) });
  Object.assign(card.dataset, { id: event.id, kind: event.kind });
  one(".score", card).textContent = event.kind === "anomaly" ? event.score.toFixed(1) : sentence(event.kind);
  if (event.thumbnail) one("img", card).src = mediaUrl(event.thumbnail);
  else one("img", card).remove();
  showMark(card, event);
  card.onclick = () => choose(event);
  return card;
}

function showMark(card, event) {
  card.dataset.mark = event.mark ?? "";
  one(".mark", card).textContent = MARK_NAMES[event.mark] ?? "";
}

function showOverview(events) {
  const overview = one("#overview");
  const { from, to } = filters;
  const bars = report.steps.slice(1).map(([end], index) => {
    const [begin, label] = report.steps[index];
    return { begin, end, label, count: events.filter((event) => fallsBetween(event, begin, end)).length };
  });
  const most = Math.max(1, ...bars.map((bar) => bar.count));
  overview.hidden = !bars.length || !(toReview.length || events.length);
  overview.replaceChildren(
    ...bars.map(({ begin, end, label, count }, index) => {
      const isOutside = (from.value && end <= +from.value) || (to.value && begin >= +to.value);
      const title = `${label}: ${count} ${count === 1 ? "event" : "events"}`;
      const bar = make("button", isOutside ? "outside" : "", { title, ariaLabel: title, tabIndex: -1 });
      bar.style.setProperty("--share", `${count && Math.max(8, (100 * count) / most)}%`);
      if (index % 4 === 0 && index < bars.length - 2) bar.append(make("span", "", { textContent: label }));
      bar.onclick = () => {
        const isOn = +from.value === begin && +to.value === end;
        setFilters(isOn ? { from: "", to: "" } : { from: begin, to: end });
      };
      return bar;
    }),
  );
}

function choose(event) {
  const index = listed.indexOf(event);
  showInPlayer(event, index < 0 ? "" : `${index + 1} of ${countText(listed)}`, choose);
  addCards(index + 1);
  highlight(event);
}

function highlight(event) {
  for (const element of all('[aria-current="true"]')) element.ariaCurrent = null;
  for (const element of event ? all(`[data-id="${event.id}"]`) : []) element.ariaCurrent = true;
}

function step(by) {
  const index = chosen ? listed.indexOf(chosen) + by : 0;
  if (!listed[index]) return;
  choose(listed[index]);
  cards.children[index].focus({ preventScroll: true });
  cards.children[index].scrollIntoView({ block: "nearest" });
}

// Marking moves on to the next event. Giving the same mark again takes it back.
function markChosen(mark) {
  if (!chosen) return;
  setMark(chosen, chosen.mark === mark ? null : mark);
  const card = cards.children[listed.indexOf(chosen)];
  if (card) showMark(card, chosen);
  choose(chosen);
  if (card && chosen.mark && !one("#events").hidden) step(1);
}
