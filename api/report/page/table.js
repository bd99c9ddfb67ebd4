// The launches, sorted and a page at a time.
{
  const PAGE = 12;
  // A heading, the key to sort by, and for a number how it is shown.
  const COLUMNS = [
    ["Name", "name"], ["Op", "op"], ["Engine", "engine"], ["Stream", "stream", String], ["Start", "start", duration],
    ["Time", "time", duration], ["Share", "cycles", (cycles) => percent(cycles / Math.max(data.cycles, 1))],
    ["MACs", "macs", (macs) => macs.toLocaleString("en", { notation: "compact" })], ["DRAM", "dram_bytes", bytes],
    ["Limited by", "limit"], ["Result", "result"],
  ].filter(([, key]) => (key !== "macs" && key !== "result") || data.memory); // A hand-written kernel's are not known.
  const names = new Intl.Collator("en", { numeric: true });
  let [sorted, descending, first] = ["time", true, 0];

  const show = (start = 0) => {
    const wanted = $("#launches input").value.toLowerCase();
    const order = (a, b) => (typeof a === "string" ? names.compare(a, b) : a - b) * (descending ? -1 : 1);
    const rows = launches.filter((l) => `${l.name}\n${l.op}`.toLowerCase().includes(wanted))
      .sort((a, b) => order(a[sorted], b[sorted]));
    first = start;
    const end = Math.min(first + PAGE, rows.length);
    $("#launches output").value = rows.length ? `${first + 1} to ${end} of ${rows.length}` : "none";
    $("#previous").disabled = first === 0;
    $("#next").disabled = end === rows.length;
    COLUMNS.forEach(([, key], i) => {
      $("#launches thead tr").children[i].ariaSort = key !== sorted ? "none" : descending ? "descending" : "ascending";
    });
    $("#launches tbody").replaceChildren();
    for (const launch of rows.slice(first, end)) {
      const row = add($("#launches tbody"), "tr");
      row.onclick = () => zoomTo(launch);
      for (const [, key, format] of COLUMNS) {
        add(row, "td", format ? format(launch[key]) : launch[key], format ? "number" : "").title =
          key === "result" ? signature(launch) : launch[key];
      }
    }
  };
  for (const [heading, key, format] of COLUMNS) {
    add(add($("#launches thead tr"), "th", "", format ? "number" : ""), "button", heading).onclick = () => {
      descending = key === sorted ? !descending : Boolean(format) && key !== "start";
      sorted = key;
      show();
    };
  }
  $("#launches input").oninput = () => show();
  $("#previous").onclick = () => show(first - PAGE);
  $("#next").onclick = () => show(first + PAGE);
  show();
}
