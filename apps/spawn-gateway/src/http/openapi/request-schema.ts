import { getMetadataStorage } from '#contracts/validators';
import type { MessageClass } from '#contracts';
import { MEANING } from './describe.js';

export interface Field {
  name: string;
  required: boolean;
  description?: string;
  schema: object;
}

const RULE_SCHEMAS: Record<string, (constraints: unknown[]) => object> = {
  isOptional: () => ({}),
  isBoolean: () => ({ type: 'boolean' }),
  isCount: () => ({ type: 'integer', minimum: 0 }),
  isSeconds: () => ({ type: 'number', minimum: 0 }),
  isIn: ([values]) => ({ type: 'string', enum: values }),
  // JSON Schema counts characters, of which a text never has more than bytes.
  isText: ([minLength, maxLength]) => ({ type: 'string', minLength, maxLength }),
  matches: ([pattern]) => ({ type: 'string', pattern: (pattern as RegExp).source }),
};

/** The fields of a request class, read from the rules that validate it. */
export function fieldsOf(type: MessageClass): Field[] {
  const fields = new Map<string, Field>();
  const rules = getMetadataStorage().getTargetValidationMetadatas(type, '', true, false);
  for (const { propertyName: name, name: rule = '', constraints } of rules) {
    const schemaOf = RULE_SCHEMAS[rule];
    if (!schemaOf) throw new Error(`The rule "${rule}" of ${type.name}.${name} has no JSON Schema.`);
    const { required = true, schema } = fields.get(name) ?? {};
    fields.set(name, {
      name,
      required: required && rule !== 'isOptional',
      description: Reflect.getMetadata(MEANING, type.prototype as object, name) as string | undefined,
      schema: { ...schema, ...schemaOf(constraints ?? []) },
    });
  }
  return [...fields.values()];
}

export function bodySchema(type: MessageClass): object {
  const fields = fieldsOf(type);
  return {
    type: 'object',
    required: fields.filter(({ required }) => required).map(({ name }) => name),
    properties: Object.fromEntries(fields.map(({ name, description, schema }) => [name, { ...schema, description }])),
  };
}
