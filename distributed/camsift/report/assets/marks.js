// Marks stay in this browser until they are exported. Those that `camsift report` was given come with the page.

for (const event of report.events) {
  event.entered = event.mark;
  const change = remembered(event.id);
  // Once another mark has been entered for the event, a change made before that is out of date.
  if (change && change.from === event.entered) event.mark = change.to;
}

function setMark(event, mark) {
  event.mark = mark;
  remember(event.id, { from: event.entered, to: mark });
  showTally();
}

function showTally() {
  const reviewed = toReview.filter((event) => event.mark);
  const real = reviewed.filter((event) => event.mark === "real");
  one("#reviewed").textContent = [reviewed, toReview].map(countText).join(" of ");
  one("#precision").textContent = reviewed.length
    ? `reviewed, ${Math.round((100 * real.length) / reviewed.length)}% real`
    : "reviewed";
  one("#export").disabled = !report.events.some((event) => event.mark || event.entered);
}

function exportMarks() {
  const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  const rows = report.events
    .filter((event) => event.mark || event.entered)
    .map((event) => {
      const time = (event.time ?? "").slice(0, 19).replace("T", " ");
      return [event.id, event.mark ?? "unreviewed", cell(event.camera), time, cell(event.file), event.start_s];
    });
  const lines = ["event_id,mark,camera,local_time,file,start_s", ...rows.map((row) => row.join(","))];
  const href = URL.createObjectURL(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
  make("a", "", { href, download: `marks${report.night ? `-${report.night.slice(0, 8)}` : ""}.csv` }).click();
}
