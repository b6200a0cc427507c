// Loaded into each Node.js process of a watched command. Playwright, in any language, and Puppeteer start
// their browsers from one. It gives a Chrome on a pipe a debugging port too, and makes its driver wait twice:
// at the start until TrueFact is attached, and before a page closes until TrueFact has read its replies.
// Whatever becomes of TrueFact, the driver goes on. The syntax is Node.js 12's, since any script may load it.
'use strict';

const { ChildProcess } = require('child_process');
const net = require('net');

const ATTACH_WAIT_MS = 30000;
const CLOSE_WAIT_MS = 10000;
const STDERR_LAG_MS = 250;
const HEAD_CHARACTERS = 200;
const TEXT_FRAME = 0x81;
const LISTENING = /DevTools listening on (ws:\/\/\S+)\s/;
const CLOSES = /"method":"(Target\.disposeBrowserContext|Target\.closeTarget|Page\.close|Browser\.close)"/;
const OTHER_BROWSERS = new Map([['-juggler-pipe', 'Firefox'], ['--inspector-pipe', 'WebKit']]);
const INSTALLED = Symbol.for('truefact.hook');

/** One watcher, told about one browser. Each `ask` resolves when it answers, or is gone. */
function callWatcher(address, greeting) {
  const [port, token] = address.split(':');
  const socket = net.connect({ host: '127.0.0.1', port: Number(port), noDelay: true }).unref();
  const waiting = [];
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
  socket.on('data', (answers) => waiting.splice(0, answers.length).forEach((resolve) => resolve()));
  socket.on('close', () => waiting.splice(0).forEach((resolve) => resolve()));
  socket.on('error', () => {});
  send({ token, ...greeting });
  return {
    ask: (message) => socket.destroyed || new Promise((resolve) => (waiting.push(resolve), send(message))),
    hangUp: () => socket.destroy(),
  };
}

function callWatchers(addresses, child, greeting) {
  const watchers = addresses.map((address) => callWatcher(address, { pid: child.pid, ...greeting }));
  child.once('exit', () => watchers.forEach((watcher) => watcher.hangUp()));
  return (message, patience) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, patience);
      Promise.all(watchers.map((watcher) => watcher.ask(message))).then(() => resolve(clearTimeout(timer)));
    });
}

/** From the first chunk for which `begins` is true, what the stream reads is kept back until it is released. */
function holdReading(stream, begins) {
  const held = [];
  const push = stream.push;
  stream.push = (...chunk) => {
    if (!held.length && !(chunk[0] && begins(chunk[0]))) return push.apply(stream, chunk);
    held.push(chunk);
    return true;
  };
  return () => {
    stream.push = push;
    held.splice(0).forEach((chunk) => stream.push(...chunk));
  };
}

/** A driver waits for the line that names the port, or for the first answer on the pipe. */
function holdUntilAttached(stderr, answers, ask, onListening) {
  const releases = [];
  let said = '';
  let hasAsked = false;
  const attach = (url) => {
    if (hasAsked) return;
    hasAsked = true;
    ask({ op: 'attach', url }, ATTACH_WAIT_MS).then(() => releases.forEach((release) => release()));
  };
  const namesThePort = (chunk) => {
    said = said.slice(-HEAD_CHARACTERS) + chunk;
    const listening = LISTENING.exec(said);
    if (listening) {
      onListening(listening[1]);
      attach(listening[1]);
    }
    return listening;
  };
  if (stderr) releases.push(holdReading(stderr, namesThePort));
  if (answers) releases.push(holdReading(answers, () => hasAsked || setTimeout(attach, STDERR_LAG_MS)));
}

/** A reply that was not read before its page closed is lost. `headOf` gives the start of a chunk's command. */
function holdClosing(commands, headOf, ask) {
  const write = commands.write;
  commands.write = (chunk, ...rest) => {
    if (CLOSES.test(headOf(chunk))) {
      commands.cork();
      ask({ op: 'closing' }, CLOSE_WAIT_MS).then(() => commands.uncork());
    }
    return write.call(commands, chunk, ...rest);
  };
}

function headOnPipe(chunk) {
  return String(chunk.slice(0, HEAD_CHARACTERS));
}

/** A client masks each text frame (RFC 6455, 5.2), and may write its header by itself. */
function headsOnWebSocket() {
  let mask = null;
  return (chunk) => {
    if (!Buffer.isBuffer(chunk)) return '';
    let start = 0;
    if (!mask) {
      if (chunk[0] !== TEXT_FRAME) return '';
      start = { 126: 8, 127: 14 }[chunk[1] & 0x7f] || 6;
      mask = Buffer.from(chunk.subarray(start - 4, start));
      if (chunk.length === start) return '';
    }
    const head = Buffer.from(chunk.subarray(start, start + HEAD_CHARACTERS)).map((byte, at) => byte ^ mask[at % 4]);
    mask = null;
    return head.toString();
  };
}

/** Puppeteer drives its browser through the port. */
function holdClosingOnPort(child, url, ask) {
  const channel = 'http.client.request.start';
  const onRequest = ({ request }) => {
    if (!url.endsWith(request.path)) return;
    request.prependOnceListener('upgrade', (_, socket) => holdClosing(socket, headsOnWebSocket(), ask));
  };
  if (parseInt(process.versions.node, 10) < 18) return;
  const channels = require('diagnostics_channel');
  channels.subscribe(channel, onRequest);
  child.once('exit', () => channels.unsubscribe(channel, onRequest));
}

function install() {
  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    const addresses = (process.env.TRUEFACT_WATCHERS || '').split(' ').filter(Boolean);
    const args = addresses.length && options && Array.isArray(options.args) ? options.args.map(String) : [];
    const other = args.find((each) => OTHER_BROWSERS.has(each));
    const pipe = args.indexOf('--remote-debugging-pipe');
    const hasPort = args.some((each) => each.startsWith('--remote-debugging-port='));
    if (pipe >= 0 && !hasPort) {
      options = { ...options, args: [...args.slice(0, pipe), '--remote-debugging-port=0', ...args.slice(pipe)] };
    }
    const result = spawn.call(this, options);
    if (this.pid && other) {
      callWatchers(addresses, this, { other: OTHER_BROWSERS.get(other) });
    } else if (this.pid && (pipe >= 0 || hasPort)) {
      const ask = callWatchers(addresses, this, {});
      const [commands, answers] = pipe >= 0 ? this.stdio.slice(3) : [];
      holdUntilAttached(this.stderr, answers, ask, (url) => holdClosingOnPort(this, url, ask));
      if (commands) holdClosing(commands, headOnPipe, ask);
    }
    return result;
  };
}

if (!globalThis[INSTALLED]) {
  globalThis[INSTALLED] = true;
  install();
}
