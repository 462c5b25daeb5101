// The review queue: what to ask next, the answers given, and how to take one back.

import { collectionPath, request } from "./api.js";

const BATCH = 8;
const idOf = (question) => question.document.result.id;
const histories = new Map(); // by collection, so that undo survives a look at another view
const sending = new Map(); // by document: its last request, since their order matters

export class Queue {
  // `kind` is "suggested" or "suspect". `onChange` runs whenever there is news to show.
  constructor(collection, kind, onChange) {
    if (!histories.has(collection)) histories.set(collection, []);
    Object.assign(this, { collection, kind, onChange, answers: histories.get(collection) });
    this.waiting = [];
    this.loadedAt = 0;
  }

  get current() {
    return this.waiting[0];
  }

  // Replaces the waiting questions with fresh ones, but for the one on screen.
  async refill() {
    const passed = () => this.answers.filter((a) => a.kind === this.kind && !a.undone && !a.error);
    // The daemon suggests no labelled document again, but knows nothing of skips.
    const repeats = passed().filter((a) => a.label === undefined || this.kind === "suspect");
    const query = { kind: this.kind, limit: Math.min(500, BATCH + repeats.length) };
    const fresh = await request(collectionPath(this.collection, "review", query));
    const kept = this.waiting.slice(0, 1);
    const seen = new Set([...passed().map((answer) => answer.question), ...kept].map(idOf));
    this.waiting = [...kept, ...fresh.filter((question) => !seen.has(idOf(question)))];
    this.loadedAt = Date.now();
    this.onChange();
  }

  // Labels the current document, or skips it if `label` is undefined.
  async answer(label) {
    const question = this.waiting.shift();
    if (!question) return;
    const answer = { question, label, kind: this.kind };
    this.answers.push(answer);
    this.onChange();
    if (label !== undefined) answer.sent = this.send(answer, { label });
    if (this.waiting.length < 2) await this.refill();
    // A label changes which documents are worth asking about.
    await answer.sent?.then(() => this.refill());
  }

  async undo() {
    const answer = this.answers.findLast((other) => !other.undone && !other.error);
    if (!answer) return;
    answer.undone = true;
    this.waiting = [answer.question, ...this.waiting.filter((q) => idOf(q) !== idOf(answer.question))];
    this.onChange();
    if (answer.sent) await this.send(answer);
  }

  // Sends `body`, or else puts back what the answer replaced.
  send(answer, body) {
    const path = collectionPath(this.collection, "label", { id: idOf(answer.question) });
    sending.set(path, Promise.resolve(sending.get(path)).then(async () => {
      if (answer.error) return;
      const override = body ?? answer.effect.previous;
      try {
        const effect = await request(path, override ? { method: "PUT", body: override } : { method: "DELETE" });
        answer[body ? "effect" : "reversal"] = effect;
      } catch (error) {
        answer.error = error.message;
      }
      this.onChange();
    }));
    return sending.get(path);
  }
}
