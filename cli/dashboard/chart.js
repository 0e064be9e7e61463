// Exposures over time.

const EXPOSURES_SHOWN = 20;
/** @type {Record<string, {bars: number, step: number, unit: string}>} */
const PERIODS = {
  hour: {bars: 60, step: MINUTE, unit: 'minute'},
  day: {bars: 24, step: HOUR, unit: 'hour'},
  month: {bars: 30, step: DAY, unit: 'day'},
};

/** @param {number[]} counts the latest first @param {string} unit */
function barsDraw(counts, unit) {
  const most = Math.max(1, ...counts);
  const bars = make('div', 'bars', ...counts.map((count, back) => {
    const bar = make('div', count ? 'caution' : '');
    bar.style.height = `${100 * count / most}%`;
    bar.title = `${counted(count, 'exposure')}, ${back} to ${counted(back + 1, unit)} ago`;
    return bar;
  }).reverse());
  bars.setAttribute('role', 'img');
  bars.setAttribute('aria-label', `Exposures per ${unit}, at most ${Math.max(...counts)}`);
  return bars;
}

/** @param {Known} known */
function exposuresShow({events, errors}) {
  if (errors.log) return fill('exposures', note(errors.log));
  const {bars, step, unit} = PERIODS[/** @type {HTMLSelectElement} */ (part('span')).value];
  const now = Date.now(), counts = Array(bars).fill(0);
  /** @param {LogEvent} event */
  const barOf = event => Math.floor(Math.max(0, now - Date.parse(event.time)) / step);
  const within = events.filter(event => event.type === 'exposure' && barOf(event) < bars);
  within.forEach(event => counts[barOf(event)]++);
  const longest = Math.max(...within.map(event => event.duration_ms ?? 0));
  const cut = events[0]?.sequence > 1 && barOf(events[0]) < bars;
  fill('exposures',
    note((within.length
      ? `${counted(within.length, 'exposure')}, the longest for ${longest.toLocaleString('en')} ms.`
      : 'The guard found nothing open.') +
      (cut ? ` The log begins ${ageText(events[0].time)}.` : '')),
    barsDraw(counts, unit),
    make('div', 'axis', make('small', '', `${counted(bars, unit)} ago`), make('small', '', 'now')),
    make('ul', '', ...within.slice(-EXPOSURES_SHOWN).reverse().map(event => item(
      code(event.path ?? ''), [`open for ${event.duration_ms} ms`], age(event.time)))));
}
