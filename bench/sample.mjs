// Makes up the arguments that a model would send: the required ones, with values that the schema allows.
import { Ajv } from "ajv";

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
 * Arguments that both schemas allow, as judged by Ajv, which the gateway does not use. If there are none among those
 * that it tries, it gives some for the approved schema.
 * @param {Schema} approved
 * @param {Schema} served
 */
export function argumentsFor(approved, served) {
  const needed = (served.required ?? []).filter((/** @type {string} */ name) => name in (approved.properties ?? {}));
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  const tried = [0, 1, 2].flatMap((form) => [approved, served].map((schema) => sample(schema, schema, form, needed)));
  const fits = (/** @type {unknown} */ given) => [approved, served].every((schema) => ajv.validate(schema, given));
  return Object(tried.find(fits) ?? tried[0]);
}

/**
 * @param {Schema} schema
 * @param {Schema} root
 * @param {number} form Which of a schema's alternatives to take.
 * @param {string[]} also Parameters to give although they are optional.
 * @returns {unknown}
 */
function sample(schema, root, form, also = []) {
  const { $ref, anyOf, oneOf, properties = {}, required = [], type } = schema;
  if ($ref)
    return sample(
      $ref
        .split("/")
        .slice(1)
        .reduce((/** @type {Schema} */ part, /** @type {string} */ step) => part[step], root),
      root,
      form,
    );
  if ("const" in schema || schema.enum) return schema.const ?? schema.enum[0];
  const forms = anyOf ?? oneOf;
  if (forms) return sample(forms[form % forms.length], root, form);
  switch ([type].flat()[0]) {
    case "string":
      return FORMATS[schema.format] ?? "x".repeat(schema.minLength ?? 1);
    case "number":
    case "integer":
      return Math.min(Math.max(schema.minimum ?? 1, 1), schema.maximum ?? Number.POSITIVE_INFINITY);
    case "boolean":
      return true;
    case "array":
      return Array.from({ length: Math.max(schema.minItems ?? 1, 1) }, () => sample(schema.items ?? {}, root, form));
    default:
      return Object.fromEntries(
        [...required, ...also].map((name) => [name, sample(properties[name] ?? {}, root, form)]),
      );
  }
}
