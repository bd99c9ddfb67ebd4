// The advice, and the time by op and by module, beside a baseline's if there is one.
if (data.totals) {
  const SHOWN = 10;
  const { advice, baseline } = data;
  $("#advice").hidden = !advice;
  for (const { flag, time_us: time, saving, price } of advice ?? []) {
    const line = add($("#advice"), "div");
    add(line, "code", flag);
    line.append(` takes ${duration(time)}, which is ${percent(saving)} less; ${price}.`);
  }
  if (advice?.length === 0) add($("#advice"), "div", "None of the options that were tried saves 5% or more.");

  const change = (now, before) => `${now < before ? "\u2212" : "+"}${duration(Math.abs(now - before))}`;
  $("#totals").hidden = false;
  if (baseline) {
    $("#totals p").append(` The baseline, ${baseline.name}, took ${duration(baseline.time_us)}, and this run ` +
      `${duration(data.time_us)}: ${change(data.time_us, baseline.time_us)}.`);
  }
  for (const [heading, key] of [["Op", "by_op"], ["Module", "by_module"]]) {
    const before = new Map(Object.entries(baseline?.[`us_${key}`] ?? {}));
    const rows = new Map([...before.keys()].map((name) => [name, { launches: 0, time: 0 }]));
    for (const total of data.totals[key]) rows.set(total.name, { ...total, time: total.cycles / data.clock_mhz });
    const all = [...rows.values()].reduce((sum, row) => sum + row.time, 0);
    const weight = ([name, row]) => Math.max(row.time, before.get(name) ?? 0);
    const table = add($("#totals .columns"), "table");
    const addRow = (tag, [name, ...numbers]) => {
      const row = add(table, "tr");
      add(row, tag, name).title = name;
      for (const text of numbers.slice(0, baseline ? 5 : 3)) add(row, tag, text, "number");
    };
    addRow("th", [heading, "Launches", "Time", "Share", "Baseline", "Change"]);
    for (const [name, { launches: count, time }] of [...rows].sort((a, b) => weight(b) - weight(a)).slice(0, SHOWN)) {
      const earlier = before.get(name) ?? 0;
      addRow("td", [name || "(none)", count, duration(time), percent(time / (all || 1)), duration(earlier), change(time, earlier)]);
    }
  }
}
