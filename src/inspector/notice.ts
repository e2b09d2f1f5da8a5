export function thirdPartyNotice({ host }: URL): string {
  return `A third party's page, at ${host}, will receive this run's events: states, rule ids, tool and model names, counts and probabilities. It gets no commands, prompts, output or paths.`;
}
