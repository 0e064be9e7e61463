// Shows what is known. Text enters the page only as text nodes: its policy allows no other way.

/**
 * @typedef {{result: string, issued_at: string, sequence: number,
 *            counts: Record<string, number>}} Summary
 * @typedef {{step: string, target: string, status: string, detail?: string, fix?: string}} Row
 * @typedef {Summary & {rows: Row[], rows_omitted?: number, repositories?: string[]}} Witness
 * @typedef {{sequence: number, time: string, type: string, path?: string, result?: string,
 *            duration_ms?: number}} LogEvent
 * @typedef {{name: string, repository: string, kind: string, state: string, detail: string,
 *            unaccepted: boolean}} Lane
 * @typedef {{host: string, owner: string, agent: string, version: string, policy: string,
 *            roots: string[], applied: boolean, last: Record<string, Summary>,
 *            log: {sequence: number, hash: string}, intrusions: {path: string, since: string}[],
 *            guard: {state: string, watches: number, unwatched: number, pending: number,
 *                    intrusions: number, last_pass: ?string}}} Status
 * @typedef {{status?: Status, witness?: Witness, lanes?: ?Lane[], events: LogEvent[],
 *            errors: Record<string, string>}} Known
 * @typedef {Node | string} Content
 */

const MINUTE = 60000, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const WITNESS_STALE = 15 * MINUTE, EVENTS_SHOWN = 7, REPOSITORIES_LISTED = 5000;

/** @param {string} id */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} classes @param {Content[]} children */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/** What has not changed is left alone, and keeps its selection.
 * @param {string} id @param {Content[]} children */
function fill(id, ...children) {
  const old = part(id), fresh = /** @type {HTMLElement} */ (old.cloneNode());
  fresh.append(...children);
  if (!old.isEqualNode(fresh)) old.replaceChildren(...fresh.childNodes);
}

/** Controls and invisible characters could make one name look like another. @param {string} text */
const printable = text => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, character =>
  encodeURIComponent(character).replaceAll('%', '\\x').toLowerCase());
/** @param {string} text */
const code = text => make('code', '', printable(text));
/** @param {string} text */
const note = text => make('p', 'note', printable(text));
/** @param {string} tone @param {string} text */
const badge = (tone, text) => make('span', `badge ${tone}`, text);
/** @param {number} count @param {string} noun */
const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
/** @param {Content} title @param {Content[]} details @param {Content} aside */
const item = (title, details, aside, classes = '') =>
  make('li', classes, make('div', '', title, make('small', '', ...details)), aside);
/** @param {Content[]} items @param {string} otherwise */
const list = (items, otherwise) => items.length ? make('ul', '', ...items) : note(otherwise);
/** @param {string} status */
const fails = status => !['ok', 'changed', 'pending', 'warn'].includes(status);

/** @param {string} time */
function ageText(time) {
  const span = Date.now() - Date.parse(time);
  if (span < 2000) return 'just now';
  /** @type {[number, string][]} */
  const units = [[DAY, 'day'], [HOUR, 'hour'], [MINUTE, 'minute']];
  const [size, name] = units.find(([each]) => span >= each) ?? [1000, 'second'];
  return `${counted(Math.floor(span / size), name)} ago`;
}

/** @param {string} time */
function age(time) {
  const element = make('time', '', ageText(time));
  element.setAttribute('datetime', time);
  element.title = new Date(time).toLocaleString();
  return element;
}

/** Green only if nothing that is known speaks against it.
 * @param {Known} known @returns {[string, string, ...Content[]]} the tone, headline and reason */
function verdictOf({status, witness, errors}) {
  if (errors.status) return ['bad', 'No contact', printable(errors.status)];
  if (!status) return ['', 'Asking the service…'];
  if (!status.applied)
    return ['bad', 'The boundary is not applied', code('isolation boundary'), ' applies it.'];
  const latest = witness && witness.sequence > (status.last.witness?.sequence ?? -1)
    ? witness : status.last.witness;
  const seen = latest ? [`Witness ${latest.result} `, age(latest.issued_at), ' · ',
    Object.entries(latest.counts).map(([name, count]) => `${count.toLocaleString('en')} ${name}`)
      .join(', ')] : [];
  if (status.guard.intrusions) return ['bad', 'An intrusion stands', ...seen];
  if (latest && latest.result !== 'PASSED') return ['bad', 'The boundary does not hold', ...seen];
  if (errors.witness) return ['caution', 'No fresh witness', printable(errors.witness)];
  if (!latest) return ['', 'Waiting for the first witness…'];
  if (Date.now() - Date.parse(latest.issued_at) > WITNESS_STALE)
    return ['caution', 'The witness is stale', ...seen];
  if (status.guard.state !== 'live')
    return ['caution', `The boundary holds, but the guard is ${status.guard.state}`, ...seen];
  return ['good', 'The boundary holds', ...seen];
}

/** @param {Known} known */
function verdictShow(known) {
  const [tone, headline, ...reason] = verdictOf(known);
  part('verdict').className = `wide ${tone}`;
  fill('headline', headline);
  fill('reason', ...reason);
  // Out of view nothing is asked, so a verdict in the tab would grow old.
  document.title = document.hidden ? 'Isolation' : `${headline} · Isolation`;
  document.body.classList.toggle('outdated', Boolean(known.errors.status));
}

/** @param {Status} status */
function figuresShow({guard}) {
  /** @param {string} name @param {string | number} value @param {string} tone
   * @param {Content[]} more */
  const figure = (name, value, tone, ...more) => make('div', '', make('dt', '', name),
    make('dd', '', make('b', tone, value.toLocaleString('en')), make('small', '', ...more)));
  fill('figures',
    figure('Guard', guard.state, {live: 'good', starting: 'caution'}[guard.state] ?? 'bad',
      ...guard.last_pass ? ['full pass ', age(guard.last_pass)] : ['no full pass yet']),
    figure('Directories watched', guard.watches, guard.unwatched ? 'bad' : 'plain',
      `${guard.unwatched} unwatched`),
    figure('Pending', guard.pending, 'plain', 'closed until looked at'),
    figure('Intrusions', guard.intrusions, guard.intrusions ? 'bad' : 'plain',
      guard.intrusions ? 'never repaired for you' : 'none stands'));
}

/** @param {Status} status */
function intrusionsShow({intrusions, guard}) {
  const more = guard.intrusions - intrusions.length;
  part('intrusions').parentElement?.toggleAttribute('hidden', !intrusions.length);
  fill('intrusions', make('ul', '', ...intrusions.map(({path, since}) =>
    item(code(path), ['found ', age(since)], badge('bad', 'intrusion')))),
  more > 0 ? note(`and ${more} more`) : '');
}

/** @param {Witness | undefined} witness */
function rowsShow(witness) {
  const rows = witness?.rows.filter(row => row.status !== 'pending') ?? [];
  part('rows').parentElement?.toggleAttribute('hidden', !rows.length);
  fill('rows', make('ul', '', ...rows.map(row => item(code(row.target),
    [`${row.step}: ${printable(row.detail ?? '')}`, ...row.fix ? [' · fix: ', code(row.fix)] : []],
    badge(fails(row.status) ? 'bad' : 'caution', row.status)))),
  witness?.rows_omitted ? note(`and ${witness.rows_omitted} more: isolation witness --all`) : '');
}

/** The path itself, then each directory above it. @param {string} path */
function* lineage(path) {
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1))
    yield path.slice(0, end);
}

/** Gives each place's badge. A row counts for every place that it lies in.
 * @param {string[]} places @param {Status} status @param {Witness | undefined} witness */
function placesJudge(places, status, witness) {
  const found = new Map(places.map(place => [place, /** @type {Set<string>} */ (new Set())]));
  /** @type {{target: string, status: string, step?: string}[]} */
  const rows = [...status.intrusions.map(({path}) => ({target: path, status: 'intrusion'})),
    ...witness?.rows ?? []];
  for (const row of rows)
    for (const above of lineage(row.target)) found.get(above)?.add(row.status);
  // Failures are listed first. If the list ends among them, or one is about the whole host, a
  // place without rows need not be sound.
  const unsure = !witness || !status.applied ||
    rows.some(row => ['host', 'provision'].includes(row.step ?? '') && fails(row.status)) ||
    (witness.rows_omitted && witness.rows.every(row => fails(row.status)));
  return (/** @type {string} */ place) => {
    const [worst] = found.get(place) ?? [];
    if (worst && fails(worst)) return badge('bad', worst);
    if (unsure) return badge('', 'unknown');
    return worst ? badge(worst === 'warn' ? 'caution' : '', worst) : badge('good', 'ok');
  };
}

/** @param {Status} status @param {Witness | undefined} witness */
function rootsShow(status, witness) {
  const repositories = [...witness?.repositories ?? []].sort();
  const badgeOf = placesJudge([...status.roots, ...repositories], status, witness);
  const groups = new Map([...status.roots, ''].map(root => [root, /** @type {string[]} */ ([])]));
  for (const path of repositories)
    groups.get([...lineage(path)].find(above => groups.has(above)) ?? '')?.push(path);
  fill('roots', list([...groups].flatMap(([root, paths]) => [
    ...root ? [item(code(root),
      [witness ? counted(paths.length, 'repository', 'repositories') : ''], badgeOf(root))] : [],
    ...paths.filter(path => path !== root).map(path => root
      ? item(code(path.slice(root.length + 1)), [], badgeOf(path), 'below')
      : item(code(path), ['outside the roots'], badgeOf(path))),
  ]), 'No root is declared.'),
  repositories.length >= REPOSITORIES_LISTED ? note('A witness lists no more than these.') : '');
}

/** @param {Known} known */
function lanesShow({lanes, errors}) {
  if (lanes === null) return fill('lanes', note('Only the owner may see the lanes.'));
  fill('lanes', errors.lanes || !lanes ? note(errors.lanes ?? 'Asking…') : list(lanes.map(lane =>
    item(code(lane.name), [`${lane.kind} from `, code(lane.repository),
      lane.detail && `: ${printable(lane.detail)}`],
    badge(lane.state === 'broken' ? 'bad' : lane.unaccepted ? 'caution' : 'good', lane.state))),
  "No lane is open; 'isolation workspace open' makes one."));
}

/** @param {Known} known */
function eventsShow({events, errors}) {
  const latest = events.filter(event => event.type !== 'exposure').slice(-EVENTS_SHOWN).reverse();
  fill('events', errors.log ? note(errors.log) : list(latest.map(event =>
    item(`${event.type} ${event.result ?? ''}`, [code(event.path ?? '')], age(event.time))),
  'Nothing has happened yet.'));
}

// These can hold thousands of items, so they are built only when what they show has changed.
let longListsBasis = '';

/** @param {Known} known */
function pageShow(known) {
  const {status, witness} = known;
  verdictShow(known);
  if (!status) return;
  const {host, owner, agent, version, applied, roots, intrusions} = status;
  fill('host', printable(`${host} · owner ${owner} · agent ${agent} · version ${version}`));
  figuresShow(status);
  intrusionsShow(status);
  const basis = JSON.stringify([witness?.sequence, applied, roots, intrusions]);
  if (basis !== longListsBasis) {
    longListsBasis = basis;
    rowsShow(witness);
    rootsShow(status, witness);
  }
  lanesShow(known);
  exposuresShow(known);
  eventsShow(known);
}
