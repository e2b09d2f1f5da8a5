import type { Services } from "../services.ts";

export class ContextRunner {
  readonly services: Services;

  constructor(services: Services) {
    this.services = services;
  }
}
