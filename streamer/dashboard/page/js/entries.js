// A transcript as it is shown: people's labels over the model's, threads that follow from both, and each item's fate.

const DOUBT_BELOW = 0.6;

/**
 * One entry for each line. `by` is who decided: the model, the platform or a person.
 * Most chats are one tree from the greeting down, so each of the customer's questions begins a thread of its own too.
 */
export function entriesOf({ lines, labels, waiting, unanswered, marked_answered: marked }) {
  const entries = new Map();
  for (const line of lines) {
    const label = labels[line.position] ?? {};
    const act = label.act ? byPerson(label.act) : byModel(line.act, line.act_confidence);
    const parent = label.parents ? byPerson(label.parents[0] ?? null)
      : line.by_platform ? { value: line.parent, by: "platform" }
      : byModel(line.parent, line.parent_confidence);
    entries.set(line.position, { line, act, parent, thread: null, fate: null });
    for (const item of line.answers.map((position) => entries.get(position)).filter(Boolean)) {
      const isTimed = item.line.timestamp !== null || item.line.time !== line.time;
      item.fate = { is: "answered", at: line.position, after: isTimed ? line.time - item.line.time : null };
    }
  }
  for (const [is, items] of Object.entries({ unanswered, waiting })) {
    for (const { position, since } of items) if (entries.has(position)) entries.get(position).fate = { is, since };
  }
  for (const position of marked) if (entries.has(position)) entries.get(position).fate = { is: "answered", at: null };
  let threads = 0;
  for (const entry of entries.values()) {
    if (entry.line.role === "system") continue;
    entry.thread = (entry.fate ? null : entries.get(entry.parent.value)?.thread) ?? threads++;
  }
  return entries;
}

const byPerson = (value) => ({ value, by: "person" });
const byModel = (value, confidence) => ({ value, by: "model", confidence, inDoubt: confidence < DOUBT_BELOW });

const THREAD_COLOURS = 6;
export const threadColour = (thread) => `var(--thread-${thread % THREAD_COLOURS})`;
