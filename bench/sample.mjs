// Makes up the arguments that a model would send: the required ones, with values that the schema allows.

/** @typedef {Record<string, any>} Schema */

/** @type {Record<string, string>} */
const FORMATS = {
  uuid: "123e4567-e89b-42d3-a456-426614174000",
  uri: "https://example.com/",
  date: "2026-01-01",
  "date-time": "2026-01-01T00:00:00Z",
  email: "someone@example.com",
};

/**
 * @param {Schema} schema
 * @param {Schema} root
 * @param {string[]} also Parameters to give although they are optional.
 * @returns {unknown}
 */
export function sample(schema, root = schema, also = []) {
  const { $ref, anyOf, oneOf, properties = {}, required = [], type } = schema;
  if ($ref)
    return sample(
      $ref
        .split("/")
        .slice(1)
        .reduce((/** @type {Schema} */ part, /** @type {string} */ step) => part[step], root),
      root,
    );
  if ("const" in schema || schema.enum) return schema.const ?? schema.enum[0];
  if (anyOf ?? oneOf) return sample((anyOf ?? oneOf)[0], root);
  switch ([type].flat()[0]) {
    case "string":
      return FORMATS[schema.format] ?? "x".repeat(schema.minLength ?? 1);
    case "number":
    case "integer":
      return Math.min(Math.max(schema.minimum ?? 1, 1), schema.maximum ?? Number.POSITIVE_INFINITY);
    case "boolean":
      return true;
    case "array":
      return Array.from({ length: Math.max(schema.minItems ?? 1, 1) }, () => sample(schema.items ?? {}, root));
    default:
      return Object.fromEntries([...required, ...also].map((name) => [name, sample(properties[name] ?? {}, root)]));
  }
}
