// Keeps the answers that the page shows up to date. A view calls `watch` each time it is drawn,
// and what no view has called for is no longer asked.

import { parseExactly } from './json.js';

const REMEMBERED_MAX = 40;
/** A question rests this many times as long as it took, so a heavy one does not load the server. */
const REST_FACTOR = 8;
const REST_MS_MAX = 60_000;

/** The server has answered, and the answer is no. */
class Refusal extends Error {}

export async function ask({ url, body, headers }, signal) {
  const reply = await fetch(url, { signal, headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
  const answer = parseExactly(await reply.text(), String);
  if (!answer.errors) return answer;
  throw new (reply.status === 400 || reply.status === 404 ? Refusal : Error)(answer.errors[0].message);
}

function inWords(failure) {
  return failure.constructor === Error ? failure.message : 'Dovetail is not answering';
}

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

class Feed {
  value;
  /** Why there is no such thing. */
  refusal;
  /** Why `value` could not be renewed. */
  failure;
  answeredAt = 0;
  /** The question that `value` answers. */
  answered;
  #question;
  #lastTried;
  #running;
  #timer;

  get isLoading() { return !this.value && !this.refusal && !this.failure; }
  get isUpToQuestion() { return isSame(this.#question, this.#lastTried); }

  follow(question) {
    if (isSame(question, this.#question)) return;
    this.#question = question;
    this.renew();
  }

  stop() {
    this.#question = undefined;
    this.#cancel();
  }

  #cancel() {
    this.#running?.abort();
    clearTimeout(this.#timer);
  }

  async renew() {
    this.#cancel();
    if (!this.#question) return;
    const { everyMs = 1500, patienceMs = 25_000 } = this.#question;
    const running = this.#running = new AbortController();
    const began = performance.now();
    let outcome;
    try {
      const value = await ask(this.#question, AbortSignal.any([running.signal, AbortSignal.timeout(patienceMs)]));
      outcome = { value, answered: this.#question, refusal: undefined, failure: undefined, answeredAt: Date.now() };
    } catch (problem) {
      outcome = problem instanceof Refusal
        ? { value: undefined, refusal: problem.message, failure: undefined }
        : { failure: inWords(problem) };
    }
    if (running.signal.aborted) return;
    Object.assign(this, outcome);
    this.#lastTried = this.#question;
    // An answer that waited for a stopped server says nothing of its cost.
    const cost = isHeldUp(began) ? 0 : performance.now() - began;
    const rest = this.#question.isCheap ? 0 : Math.min(REST_FACTOR * cost, REST_MS_MAX);
    this.#timer = setTimeout(() => document.hidden || this.renew(), Math.max(everyMs, rest));
    onNews();
  }
}

/** Oldest first. Answers are kept for a while, so that Back is instant. */
const feeds = new Map();
let watched = new Set();
let onNews = () => {};
let lastOutage = -1;

const isHeldUp = (began) => began < lastOutage;
export const noteOutage = () => { lastOutage = performance.now(); };

/** While `question` changes under one `name`, the last answer stays until the next has come. */
export function watch(name, question) {
  const feed = feeds.get(name) ?? new Feed();
  feeds.delete(name);
  feeds.set(name, feed);
  watched.add(feed);
  feed.follow(question);
  return feed;
}

/** Calls `draw`, and stops what it did not watch. Returns whether all that it did has been answered. */
export function watching(draw) {
  watched = new Set();
  draw();
  for (const [name, feed] of feeds) {
    if (watched.has(feed)) continue;
    feed.stop();
    if (feeds.size > REMEMBERED_MAX) feeds.delete(name);
  }
  return [...watched].every((feed) => feed.isUpToQuestion);
}

export const renewAll = () => watched.forEach((feed) => feed.renew());
export const whenAnswered = (listener) => { onNews = listener; };

document.addEventListener('visibilitychange', () => document.hidden || renewAll());
