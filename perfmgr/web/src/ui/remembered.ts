import { ask, type Params, queryString, type Report } from "../api";
import type { Reports } from "../reports";

/** Asks for a report, unless that was the last question. A new question drops the one before. */
export class Remembered<Name extends keyof Reports> {
  private last?: { query: string; answer: Promise<Report<Name>>; controller: AbortController };

  constructor(private readonly name: Name) {}

  /** Two questions are the same if their `query` is. */
  ask(params: Params, query = queryString(params)): Promise<Report<Name>> {
    if (this.last?.query === query) return this.last.answer;
    this.last?.controller.abort();
    const controller = new AbortController();
    const answer = ask(this.name, params, controller.signal);
    this.last = { query, answer, controller };
    answer.catch(() => {
      if (this.last?.answer === answer) this.last = undefined;
    });
    return answer;
  }
}
