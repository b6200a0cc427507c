// The fixtures behind truefact.ts. Each worker has a judge, as each of pytest's has.
'use strict';

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const readline = require('node:readline');

const HOOK = path.join(__dirname, '..', 'chrome', 'hook.cjs');
const HINT = "If the test wants that refusal, give it { tag: '@truefact-refused' }.";

function failure(message) {
  return Object.assign(new Error(message), { stack: `Error: ${message}` }); // Our own frames would mislead.
}

async function startJudge(python, options, home) {
  const flags = [`--pid=${process.pid}`, ...[options.with ?? []].flat().map((file) => `--with=${path.resolve(home, file)}`)];
  if (options.jsonl) flags.push(`--folder=${path.resolve(home, options.jsonl)}`);
  if (options.strict) flags.push('--strict');
  const cwd = fs.existsSync('truefact.toml') ? process.cwd() : home;
  // After Ctrl-C it must live to seal its log. It ends with its stdin.
  const child = spawn(python, ['-P', '-m', 'truefact', 'suite-judge', ...flags], { cwd, detached: true, windowsHide: true });
  const ended = once(child, 'close');
  const replies = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  child.stdin.on('error', () => {}); // The next reply will say why it has ended.
  const tell = (op, fields) => child.stdin.write(`${JSON.stringify({ op, ...fields })}\n`);
  const reply = async () => {
    const { value, done } = await replies.next();
    if (!done) return JSON.parse(value);
    const [status] = await ended;
    throw failure(`TrueFact cannot go on: ${said.trim().replace(/^error: /, '') || `its judge ended with status ${status}`}`);
  };
  const { address } = await reply();
  return { address, tell, ask: (op, fields) => (tell(op, fields), reply()), close: () => (child.stdin.end(), ended) };
}

/** Playwright tells only its own runner of each call. Should that change, a failure will lack its step. */
function followCalls(playwright, calls) {
  const listener = {
    onApiCallBegin: (call, channel) => {
      const place = call?.frames?.[0];
      if (place && channel?.method) calls.push([Date.now() / 1000, channel.method, place.file, place.line]);
    },
  };
  playwright._instrumentation?.addListener?.(listener);
  return () => playwright._instrumentation?.removeListener?.(listener);
}

exports.fixtures = (python) => ({
  truefactOptions: [{}, { option: true, scope: 'worker', box: true }],

  _truefactJudge: [
    async ({ truefactOptions }, use, { config }) => {
      const judge = await startJudge(python, truefactOptions, path.dirname(config.configFile ?? path.resolve('.', '_')));
      require(HOOK).watchers.add(judge.address);
      await use(judge);
      require(HOOK).watchers.delete(judge.address);
      const { problems, warnings } = await judge.ask('close');
      await judge.close();
      warnings.forEach((line) => console.warn(`TrueFact: ${line}`));
      if (problems.length) throw failure(`TrueFact:\n${problems.join('\n')}`);
    },
    { auto: true, scope: 'worker', box: true },
  ],

  truefact: [
    async ({ _truefactJudge: judge, playwright }, use, testInfo) => {
      const rules = { expect: [], forbid: [], ignore: [] };
      const calls = [];
      const stopFollowing = followCalls(playwright, calls);
      if (testInfo.tags.includes('@truefact-refused')) rules.expect.push({ url: '*', verdict: 'did-not-land' });
      const project = testInfo.project.name ? `[${testInfo.project.name}] ` : '';
      judge.tell('begin', { test: project + testInfo.titlePath.join(' › '), off: testInfo.tags.includes('@truefact-off') });
      await use({
        writes: async () => (await judge.ask('writes')).writes,
        expect: (rule) => void rules.expect.push(rule),
        forbid: (rule) => void rules.forbid.push(rule),
        ignore: (rule) => void rules.ignore.push(rule),
      });
      stopFollowing();
      const checked = await judge.ask('check', { rules, calls, hint: HINT });
      const ended = await judge.ask('end', { rules, calls, hint: HINT });
      const problem = [checked.problem, ended.problem].filter(Boolean).join('\n');
      if (problem && testInfo.status !== 'skipped') throw failure(problem);
    },
    { auto: true },
  ],

  // While it is open, the test's routes still answer.
  context: [
    async ({ context, _truefactJudge: judge }, use) => {
      await use(context);
      await judge.ask('writes');
    },
    { scope: 'test', box: true },
  ],
});
