// A reporter for `node --test` that writes one JSON record a line.
import { relative, resolve } from 'node:path';

const MOST_PRINTED = 100_000;

/**
 * What we read of Node's events, whose shapes differ between its versions.
 * @typedef {Error & { failureType?: string, cause?: Error }} Failure
 * @typedef {object} Data
 * @property {string} name
 * @property {string} message
 * @property {string} [file]
 * @property {number} [nesting]
 * @property {boolean | string} [skip]
 * @property {boolean | string} [todo]
 * @property {{ type?: string, error?: Failure }} [details]
 */

/**
 * @param {AsyncIterable<{ type: string, data: Data }>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {Map<string | undefined, string>} */
  const printed = new Map();
  for await (const { type, data } of events) {
    const file = data.file && resolve(data.file.replace(/^file:\/\//, ''));
    if (type === 'test:stderr' || type === 'test:stdout') {
      const message = data.message.replace(/\n?$/, '\n');
      printed.set(file, ((printed.get(file) ?? '') + message).slice(-MOST_PRINTED));
    }
    if ((type !== 'test:pass' && type !== 'test:fail') || data.skip || data.todo) continue;

    const error = data.details?.error;
    const isFile = data.nesting === 0 && resolve(data.name) === (file ?? resolve(data.name));
    const sumsUpOthers = error ? error.failureType === 'subtestsFailed' : data.details?.type === 'suite';
    if (sumsUpOthers || error?.failureType === 'cancelledByParent') continue;

    const name = `${relative('.', file ?? '.')} > ${isFile ? '' : data.name}`;
    const cause = error?.cause ?? error;
    const output = isFile ? printed.get(file) : (cause?.stack ?? cause);
    const status = error ? (isFile ? 'file-failed' : 'failed') : 'passed';
    yield `${JSON.stringify({ name, status, output: String(output ?? '') })}\n`;
  }
}
