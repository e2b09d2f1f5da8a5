import * as v from "valibot";

export const key = <S extends v.GenericSchema, D extends v.Default<S, undefined>>(
  schema: S,
  fallback: D,
  about: string,
) => v.optional(v.pipe(schema, v.description(about)), fallback);
export const section = <E extends v.ObjectEntries>(entries: E) =>
  v.optional(v.object(entries), {} as v.InferInput<v.ObjectSchema<E, undefined>>) as v.OptionalSchema<
    v.ObjectSchema<E, undefined>,
    v.InferInput<v.ObjectSchema<E, undefined>>
  >;

export const text = v.pipe(v.string(), v.nonEmpty());
export const range = (min: number, max: number) => v.pipe(v.number(), v.minValue(min), v.maxValue(max));
export const integer = (min: number, max: number) => v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

export const flag = (fallback: boolean, about: string) => key(v.boolean(), fallback, about);
export const chance = (fallback: number, about: string) => key(range(0, 1), fallback, about);
export const blast = (fallback: number, about: string) => key(range(0, 4), fallback, about);
export const whole = (fallback: number, min: number, about: string) => key(integer(min, 1e12), fallback, about);
export const list = (fallback: string[], about: string) => key(v.array(text), fallback, about);
/** The first option is the default. */
export const oneOf = <const T extends readonly [string, ...string[]]>(options: T, about: string) =>
  key(v.picklist(options), options[0] as T[number], about);

export const switches = (timeoutMs: number) => ({
  enabled: flag(true, "Whether the module runs."),
  shadow: flag(true, "Decide and log, but change nothing."),
  timeoutMs: key(integer(1, 600_000), timeoutMs, "How long to wait for the provider, retries included."),
});
