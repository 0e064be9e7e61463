// Keeps what is known up to date. The status costs the service nothing, so it is asked often. The
// witness and the lanes cost a walk and some runs of git, so they are asked for when the status
// has changed or they have aged, and rest in between. A page that is not in view asks nothing.

const STATUS_EVERY = 2000, WITNESS_EVERY = 5 * MINUTE, LANES_EVERY = MINUTE / 2;
const STATUS_PATIENCE = 12000, REST_FACTOR = 20, EVENTS_KEPT = 10000;

/** @type {Known} */
const known = {events: [], errors: {}};
const token = new URLSearchParams(location.search).get('token') ?? '';
/** @type {?string} */
let seal = null;

/** @param {string} path @param {Record<string, string>} query @returns {Promise<any>} */
async function ask(path, query = {}) {
  const signal = path === '/status' ? AbortSignal.timeout(STATUS_PATIENCE) : null;
  const answer = await fetch(`${path}?${new URLSearchParams({...query, token})}`, {signal})
    .catch(() => null);
  const shown = answer?.headers.get('Dashboard-Seal');
  if (!answer || !shown || shown !== (seal ??= shown))
    throw new Error("The dashboard has stopped. Close this page and run 'isolation dashboard'.");
  const body = await answer.json();
  if (answer.ok) return body;
  if (answer.status === 403 && path === '/workspaces') return {workspaces: null};
  throw new Error(body.detail);
}

/** One question, of which one at a time is under way. */
class Source {
  busy = false;
  askedAt = -Infinity;
  restUntil = 0;
  cause = '';

  /** @param {string} name @param {number} every @param {() => Promise<void>} load */
  constructor(name, every, load) {
    this.name = name;
    this.every = every;
    this.load = load;
  }

  /** Loads if `cause` differs from the last one, or it is old, or failed. @param {string} cause */
  consider(cause) {
    const aged = Math.abs(Date.now() - this.askedAt) > this.every;
    if (performance.now() >= this.restUntil &&
        (aged || cause !== this.cause || known.errors[this.name])) this.run(cause);
  }

  /** @param {string} cause */
  async run(cause = this.cause) {
    if (this.busy) return;
    const began = performance.now();
    this.busy = true;
    this.cause = cause;
    this.askedAt = Date.now();
    buttonShow();
    try {
      await this.load();
      delete known.errors[this.name];
    } catch (error) {
      known.errors[this.name] = /** @type {Error} */ (error).message;
    }
    const ended = performance.now();
    this.restUntil = ended + Math.min(REST_FACTOR * (ended - began), WITNESS_EVERY);
    this.busy = false;
    buttonShow();
    pageShow(known);
  }
}

const witnessSource = new Source('witness', WITNESS_EVERY, async () => {
  known.witness = await ask('/witness');
});
const lanesSource = new Source('lanes', LANES_EVERY, async () => {
  known.lanes = (await ask('/workspaces')).workspaces;
});
const logSource = new Source('log', Infinity, async () => {
  // The latest that we have comes again, unless the log was started anew.
  const last = known.events.at(-1);
  const {events} = await ask('/log', {after: String(last ? last.sequence - 1 : 0)});
  known.events = last && JSON.stringify(events[0]) !== JSON.stringify(last)
    ? (await ask('/log')).events : known.events.slice(0, -1).concat(events).slice(-EVENTS_KEPT);
});
const statusSource = new Source('status', STATUS_EVERY, async () => {
  /** @type {Status} */
  const status = known.status = await ask('/status');
  const {log, last, policy, applied, guard} = status;
  const change = JSON.stringify([log.hash, policy, applied, guard.state]);
  // Someone else's witness that disagrees has rows that we lack, and a restart forgets ours.
  if (known.witness && (!last.witness || (last.witness.sequence > known.witness.sequence &&
      JSON.stringify(last.witness.counts) !== JSON.stringify(known.witness.counts))))
    witnessSource.cause = '';
  witnessSource.consider(change);
  lanesSource.consider(change);
  logSource.consider(log.hash);
});

function buttonShow() {
  part('again').toggleAttribute('disabled', witnessSource.busy);
}

function tick() {
  if (!document.hidden) statusSource.run();
}

part('again').addEventListener('click', () => [witnessSource, lanesSource].map(each => each.run()));
part('span').addEventListener('change', () => pageShow(known));
document.addEventListener('visibilitychange', () => {
  verdictShow(known);
  tick();
});
setInterval(tick, STATUS_EVERY);
pageShow(known);
tick();
