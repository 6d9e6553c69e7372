// Undo and redo for a tab's pairs. Each step is a whole copy of them, so no step can lose any.

const MOST_STEPS = 100;
const MOST_STORED = 500_000; // characters of a tab's steps that outlive a reload

export const newJob = (pairs) => ({ pairs, past: [], future: [], last: null, question: "" });

/** Call this before a change. Changes in a row that have the same `kind` are one step. */
export function record(job, kind = null) {
  if (kind === null || kind !== job.last) job.past = [...job.past, job.pairs].slice(-MOST_STEPS);
  Object.assign(job, { pairs: job.pairs.map((pair) => ({ ...pair })), future: [], last: kind });
}

function step(job, from, to) {
  to.push(job.pairs);
  Object.assign(job, { pairs: from.pop(), last: null });
}

export const undo = (job) => step(job, job.past, job.future);
export const redo = (job) => step(job, job.future, job.past);

/** The job with only its nearest steps, since a browser stores only a few megabytes. */
export function storable(job) {
  const nearest = (steps) => {
    let size = 0;
    const fits = (pairs) => (size += pairs.reduce((sum, p) => sum + p.original.length + p.rewritten.length, 0)) < MOST_STORED;
    return steps.toReversed().filter(fits).reverse();
  };
  return { ...job, past: nearest(job.past), future: nearest(job.future) };
}
