// The fixtures behind truefact.ts. Each worker has a judge, as each of pytest's has.
'use strict';

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');

const HOOK = path.join(__dirname, '..', 'chrome', 'hook.cjs');
const REFUSED = 'refused';
const STOP_WAIT_MS = 2000;

function failure(message) {
  return Object.assign(new Error(message), { stack: `Error: ${message}` }); // Our own frames would mislead.
}

/** The runner loads the test files before it starts a worker. Each worker leaves its part in the runner's folder. */
function leadRun(python) {
  const folder = (process.env.TRUEFACT_SUITE = fs.mkdtempSync(path.join(os.tmpdir(), 'truefact-')));
  const read = (name) => fs.readFileSync(path.join(folder, name), 'utf8');
  // A bad file would fail every test, so the run ends as at Ctrl-C.
  fs.watchFile(path.join(folder, REFUSED), { interval: 100, persistent: false }, (now, before) => {
    if (now.size && !before.size) process.emit('SIGINT');
  });
  process.once('exit', () => {
    const names = fs.readdirSync(folder);
    if (names.includes(REFUSED)) {
      console.error(read(REFUSED));
      process.exitCode = 2;
    } else if (names.length) {
      const streams = { input: `[${names.map(read)}]`, stdio: ['pipe', 'inherit', 'inherit'] };
      if (spawnSync(python, ['-P', '-m', 'truefact.suites.summary'], streams).status) process.exitCode ||= 1;
    }
    fs.rmSync(folder, { recursive: true });
  });
}

const leaveForRunner = (name, text) => fs.writeFileSync(path.join(process.env.TRUEFACT_SUITE, name), text);

async function startJudge(python, options, home) {
  const files = { with: options.with, folder: options.jsonl, baseline: options.baseline };
  const switches = { strict: options.strict, report: options.report, 'update-baseline': options.updateBaseline };
  const flags = [
    '--runner=playwright',
    `--pid=${process.pid}`,
    `--suite=${path.basename(process.env.TRUEFACT_SUITE)}`,
    ...Object.keys(files).flatMap((name) => [files[name] || []].flat().map((file) => `--${name}=${path.resolve(home, file)}`)),
    ...Object.keys(switches).flatMap((name) => (switches[name] ? `--${name}` : [])),
  ];
  const cwd = fs.existsSync('truefact.toml') ? process.cwd() : home;
  // After Ctrl-C it must live to seal its log. It ends with its stdin.
  const child = spawn(python, ['-P', '-m', 'truefact', 'suite-judge', ...flags], { cwd, detached: true, windowsHide: true });
  const ended = once(child, 'close');
  const replies = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  child.stdin.on('error', () => {}); // The next reply will say why it has ended.
  const tell = (op, fields) => child.stdin.write(`${JSON.stringify({ op, ...fields })}\n`);
  const ask = async (op, fields) => {
    tell(op, { id: op, ...fields });
    const { value, done } = await replies.next();
    if (!done) return JSON.parse(value);
    const [status] = await ended;
    const problem = `TrueFact cannot go on: ${said.trim().replace(/^error: /, '') || `its judge ended with status ${status}`}`;
    if (op === 'ready') {
      leaveForRunner(REFUSED, problem);
      await new Promise((resolve) => setTimeout(resolve, STOP_WAIT_MS)); // So that no test is blamed.
    } else if (options.report) return { problems: [problem], only_reports: true };
    throw failure(problem);
  };
  const { address } = await ask('ready');
  return { address, tell, ask, close: () => (child.stdin.end(), ended) };
}

/** Playwright tells only its own runner of each call. Should that change, a failure will lack its step. */
function followCalls(playwright, judge) {
  const listener = {
    onApiCallBegin: (call, channel) => {
      const place = call?.frames?.[0];
      if (place && channel?.method) judge.tell('call', { call: [Date.now() / 1000, channel.method, place.file, place.line] });
    },
  };
  playwright._instrumentation?.addListener?.(listener);
  return () => playwright._instrumentation?.removeListener?.(listener);
}

exports.fixtures = (python) => {
  if (!process.env.TRUEFACT_SUITE) leadRun(python);
  return fixtures(python);
};

const fixtures = (python) => ({
  truefactOptions: [{}, { option: true, scope: 'worker', box: true }],

  _truefactJudge: [
    async ({ truefactOptions }, use, { config }) => {
      const judge = await startJudge(python, truefactOptions, path.dirname(config.configFile ?? path.resolve('.', '_')));
      require(HOOK).watchers.add(judge.address);
      await use(judge);
      require(HOOK).watchers.delete(judge.address);
      const part = await judge.ask('close');
      await judge.close();
      leaveForRunner(`${process.pid}.json`, JSON.stringify(part));
    },
    { auto: true, scope: 'worker', box: true },
  ],

  truefact: [
    async ({ _truefactJudge: judge, playwright }, use, testInfo) => {
      const rules = { expect: [], forbid: [], ignore: [] };
      const stopFollowing = followCalls(playwright, judge);
      if (testInfo.tags.includes('@truefact-refused')) rules.expect.push({ url: '*', verdict: 'did-not-land' });
      const project = testInfo.project.name ? `[${testInfo.project.name}] ` : '';
      judge.tell('begin', { test: project + testInfo.titlePath.join(' › '), off: testInfo.tags.includes('@truefact-off') });
      await use({
        writes: async () => (await judge.ask('writes')).writes ?? testInfo.skip(true, 'truefact.writes needs a watched browser'),
        expect: (rule) => void rules.expect.push(rule),
        forbid: (rule) => void rules.forbid.push(rule),
        ignore: (rule) => void rules.ignore.push(rule),
      });
      stopFollowing();
      const checked = await judge.ask('check', { rules });
      const ended = await judge.ask('end', { passed: testInfo.status === 'passed' });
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
