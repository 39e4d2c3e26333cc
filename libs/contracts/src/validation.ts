import type { ValidationArguments, ValidationError } from 'class-validator';
import { getMetadataStorage, isObject, ValidateBy, ValidateNested, ValidationTypes, Validator } from './validators.js';

export type MessageClass<T extends object = object> = new () => T;

export class InvalidMessage extends Error {
  override readonly name = 'InvalidMessage';
}

/** A string of `minBytes` to `maxBytes` bytes of UTF-8. */
export function IsText(minBytes: number, maxBytes: number): PropertyDecorator {
  const fits = (bytes: number): boolean => bytes >= minBytes && bytes <= maxBytes;
  return ValidateBy({
    name: 'isText',
    constraints: [minBytes, maxBytes],
    validator: {
      validate: (value: unknown) => typeof value === 'string' && fits(Buffer.byteLength(value)),
      defaultMessage: ({ value }: ValidationArguments) =>
        `$property must be a string of ${minBytes} to ${maxBytes} bytes` +
        (typeof value === 'string' ? `, but has ${Buffer.byteLength(value)}` : ''),
    },
  });
}

/** A message of another class, or with `each`, every item of a list. */
export function IsNested(type: MessageClass, options?: { each: true }): PropertyDecorator {
  const validator = { validate: isObject, defaultMessage: () => '$property must be an object' };
  const decorators = [ValidateBy({ name: 'isNested', constraints: [type], validator }, options), ValidateNested()];
  return (target, property) => decorators.forEach((decorate) => decorate(target, property));
}

type Check = (value: unknown, message: object) => unknown;

interface Field {
  /** Its own class, if it is a nested message. */
  nested?: MessageClass;
  /** The checks apply only where all the conditions hold. */
  conditions: Check[];
  checks: Check[];
}

const ofEach =
  (check: Check): Check =>
  (list, message) =>
    Array.isArray(list) && list.every((value) => check(value, message) === true);

const knownFields = new Map<MessageClass, Map<string, Field>>();

function fieldsOf(type: MessageClass): Map<string, Field> {
  const known = knownFields.get(type);
  if (known) return known;
  const [storage, fields] = [getMetadataStorage(), new Map<string, Field>()];
  for (const rule of storage.getTargetValidationMetadatas(type, '', true, false)) {
    const { propertyName: property, constraints } = rule;
    const field = fields.get(property) ?? { conditions: [], checks: [] };
    fields.set(property, field);
    if (rule.name === 'isNested') field.nested = constraints[0] as MessageClass;
    if (rule.type === ValidationTypes.CONDITIONAL_VALIDATION) {
      field.conditions.push((value, message) => (constraints[0] as Check)(message, value as object));
    }
    for (const { instance } of storage.getTargetValidatorConstraints(rule.constraintCls)) {
      const check: Check = (value, object) =>
        instance.validate(value, { value, object, property, constraints, targetName: type.name });
      field.checks.push(rule.each ? ofEach(check) : check);
    }
  }
  knownFields.set(type, fields);
  return fields;
}

/** Applies the class's own validators. `validateSync` costs ten times as much, and is left to word the problems. */
function isValid(type: MessageClass, message: object): boolean {
  for (const [name, { nested, conditions, checks }] of fieldsOf(type)) {
    const value: unknown = Reflect.get(message, name);
    if (!conditions.every((holds) => holds(value, message))) continue;
    if (!checks.every((passes) => passes(value, message) === true)) return false;
    if (!nested) continue;
    if (!(Array.isArray(value) ? value : [value]).every((item: object) => isValid(nested, item))) return false;
  }
  return true;
}

/** Copies only declared fields, so an unknown one is never walked. `null` is how many languages write "absent". */
function instantiate<T extends object>(type: MessageClass<T>, payload: object): T {
  const message = new type();
  for (const [field, { nested }] of fieldsOf(type)) {
    const value: unknown = Reflect.get(payload, field);
    if (value === undefined || value === null) continue;
    const copy = (item: unknown): unknown => (nested && isObject(item) ? instantiate(nested, item) : item);
    Reflect.set(message, field, Array.isArray(value) ? value.map(copy) : copy(value));
  }
  return message;
}

function problemsOf(errors: ValidationError[], parent = ''): string[] {
  return errors.flatMap(({ property, constraints = {}, children = [] }) => {
    const [problem] = Object.values(constraints);
    return problem ? [parent + problem] : problemsOf(children, `${parent}${property}.`);
  });
}

/** Drops unknown fields, and throws an `InvalidMessage` that names every wrong one. */
export function parseMessage<T extends object>(type: MessageClass<T>, payload: unknown): T {
  if (!isObject(payload)) throw new InvalidMessage('The message must be a JSON object.');
  const message = instantiate(type, payload);
  const errors = isValid(type, message) ? [] : new Validator().validateSync(message, { stopAtFirstError: true });
  if (errors.length > 0) throw new InvalidMessage(`${problemsOf(errors).join('; ')}.`);
  return message;
}
