import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { HostClassifier } from "../src/host/host.ts";

type Registry = ExtensionContext["modelRegistry"];

/** The decision model `provider/id`, if Pi knows it and has a key for it. */
export async function classifierIn(registry: Registry, name: string): Promise<HostClassifier | undefined> {
  const [provider = "", ...id] = name.split("/");
  const model = registry.findOfType("classifier", provider, id.join("/"));
  if (!model || !registry.getProviderAuthStatus(provider).configured) return undefined;
  return {
    baseUrl: model.baseUrl,
    key: await registry.getApiKeyForProvider(provider),
    classify: (context, options) =>
      // Each of Pi's own retries would get a fresh timeout.
      registry.classify(model, context as Parameters<Registry["classify"]>[1], { ...options, maxRetries: 0 }),
  };
}
