// Figures as the terminal writes them.

function formatCount(count) {
  return count.toLocaleString("en-US");
}

/** The largest unit of which the size has at least one: its bytes and its name. */
function byteUnit(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let power = 0;
  while (bytes / 1024 ** power >= 1023.95 && power + 1 < units.length) power++;
  return [1024 ** power, units[power]];
}

function formatBytes(bytes) {
  const [unit, name] = byteUnit(bytes);
  return `${(bytes / unit).toFixed(unit === 1 ? 0 : 1)} ${name}`;
}

function formatSeconds(seconds) {
  if (seconds < 0.9995) return `${(seconds * 1000).toFixed(seconds < 0.00995 ? 1 : 0)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 9.995 ? 2 : 1)} s`;
  const [large, small] = seconds < 3599.5 ? ["min", "s"] : ["h", "min"];
  const count = Math.round(large === "h" ? seconds / 60 : seconds);
  return `${Math.floor(count / 60)} ${large} ${count % 60} ${small}`;
}

function formatShare(part, whole) {
  return part > 0 && part < whole / 2000 ? "under 0.1%" : `${((100 * part) / (whole || 1)).toFixed(1)}%`;
}

function formatChange(change, format) {
  return change === 0 ? "no change" : `${change > 0 ? "▲ +" : "▼ -"}${format(Math.abs(change))}`;
}
