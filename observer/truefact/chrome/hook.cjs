// Loaded into each Node.js process of a watched command, since Playwright, in any language, and Puppeteer run in
// one. It tells TrueFact of each browser that they drive, shares the pipe of a Chrome that has one, and makes the
// driver wait twice: until TrueFact is attached, and before a page closes until TrueFact has read its replies.
// Whatever becomes of TrueFact, the driver goes on. callers.py has the other end, and describes what is said.
// The syntax is Node.js 12's, since any script may load it.
'use strict';

const { ChildProcess } = require('child_process');
const net = require('net');
const { setInterval, clearInterval } = require('timers');

const FIRST_WORD_S = 20; // A launch may take 30.
const SILENCE_S = 10;
const FIRST_ID = 2 ** 30; // Far above the driver's.
const HEAD_BYTES = 200;
const TAIL_BYTES = 60;
const TEXT_FRAME = 0x81;
const CLOSES = /"method":"(Target\.disposeBrowserContext|Target\.closeTarget|Page\.close|Browser\.close)"/;
const SESSION_CHANGE = /^{"method":"Target\.(attachedTo|detachedFrom)Target","params":{"sessionId":"(\w+)"/;
const INSTALLED = Symbol.for('truefact.watchers');

const ignore = () => {};

/** Gives a function to feed chunks to. Each message keeps its last byte, which is `end`. */
function splitter(end, onMessage) {
  const parts = [];
  return (chunk) => {
    let start = 0;
    for (let stop; (stop = chunk.indexOf(end, start) + 1); start = stop) {
      const last = chunk.subarray(start, stop);
      onMessage(parts.length ? Buffer.concat([...parts.splice(0), last]) : last);
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
  };
}

/** Nothing is taken from the other end until it has shown that it is our watcher. */
function dial(address, greeting, onLine) {
  const [key, answer, place] = address.split('@').map(decodeURIComponent);
  const socket = net.connect(Number(place) ? { host: '127.0.0.1', port: Number(place), noDelay: true } : { path: place });
  let isKnown = false;
  const read = (line) => {
    if (isKnown) onLine(line);
    else if (!(isKnown = line === answer)) socket.destroy();
  };
  socket.write(`${JSON.stringify({ key, ...greeting })}\n`);
  return socket.on('data', splitter('\n', (line) => read(String(line).trim()))).on('error', ignore).unref();
}

/** One watcher, told about one browser. Each `ask` resolves when it answers, is gone, or has fallen silent. */
function callWatcher(address, greeting, pipe) {
  const waiting = [];
  let patience = FIRST_WORD_S;
  let relay = null;
  let isAttached = false;
  const call = dial(address, greeting, (line) => {
    patience = SILENCE_S;
    if (line === 'relay') relay = pipe.relay((onLine) => dial(address, { ...greeting, op: 'relay' }, onLine));
    if (line === 'done') isAttached = waiting.shift()() || true;
  }).on('close', () => waiting.splice(0).forEach((resolve) => resolve()));
  // Seconds are counted as we live them, so that a driver that blocks does not blame the watcher.
  const clock = setInterval(() => {
    const isRelaying = relay && !relay.destroyed;
    if (--patience && (isRelaying || !call.destroyed)) return;
    if (!patience && (pipe || !isAttached)) dial(address, { op: 'stalled' }, ignore).end();
    clearInterval(clock);
    call.destroy();
    if (relay) relay.destroy();
  }, 1000).unref();
  return {
    ask: (question) => call.destroyed || new Promise((resolve) => (waiting.push(resolve), call.write(`${question}\n`))),
    hangUp: () => (call.destroy(), relay && relay.end(() => relay.destroy())),
  };
}

/** They are told about the browser for as long as the driver's stream from it is open. */
function callWatchers(addresses, stream, greeting, pipe) {
  const watchers = [...addresses].map((address) => callWatcher(address, greeting, pipe));
  stream.once('close', () => watchers.forEach((watcher) => watcher.hangUp()));
  return (question) => Promise.all(watchers.map((watcher) => watcher.ask(question)));
}

/** Sessions of our own on a driver's pipe, of which the driver hears nothing. Each message ends in a NUL. */
function sharePipe(commands, answers) {
  const [write, push] = [commands.write.bind(commands), answers.push.bind(answers)];
  const asked = new Map();
  const listeners = new Map();
  const unsent = [];
  let lastId = FIRST_ID;
  let isMidMessage = false;
  let outer;

  const flush = () => unsent.length && !isMidMessage && commands.writable && write(unsent.splice(0).join(''));
  const send = (command, onAnswer = ignore) => {
    asked.set(++lastId, onAnswer);
    unsent.push(`${JSON.stringify({ ...command, id: lastId })}\0`);
    flush();
  };
  commands.on('error', ignore).write = (chunk, ...rest) => {
    const hasRoom = write(chunk, ...rest);
    if (chunk.length) isMidMessage = ![0, '\0'].includes(chunk[chunk.length - 1]);
    flush();
    return hasRoom;
  };

  // Chrome puts a message's id first and its session last, so nothing long need be parsed.
  const read = splitter(0, (message) => {
    const head = message.toString('latin1', 0, HEAD_BYTES);
    const [, session] = /,"sessionId":"(\w+)"}\0$/.exec(message.toString('latin1', message.length - TAIL_BYTES)) || [];
    const [opening, id] = /^{"id":(\d+)/.exec(head) || [];
    const [, change, child] = SESSION_CHANGE.exec(head) || [];
    const onAnswer = asked.get(Number(id));
    if (asked.delete(Number(id))) return onAnswer(message, session, opening);
    if (change && !outer && asked.size) listeners.set((outer = child), ignore);
    const listener = listeners.get(session || child);
    if (!listener) return push(message);
    if (change === 'attachedTo') listeners.set(child, listener);
    if (change === 'detachedFrom') listeners.delete(child);
    return listener(message, session);
  });
  answers.push = (chunk) => (chunk ? (read(chunk), true) : push(chunk));

  /** A socket on which the browser is as if the watcher had a connection of its own. */
  const relay = (open) => {
    let root;
    const socket = open((line) => {
      const command = JSON.parse(line);
      send({ sessionId: root, ...command }, (...answer) => pass(...answer, `{"id":${command.id}`));
    }).pause();
    const pass = (message, session, opening = '', ours = '') => {
      const end = session === root ? message.lastIndexOf(',"sessionId"') : -2;
      if (socket.writable) socket.write(Buffer.concat([Buffer.from(ours), message.subarray(opening.length, end), Buffer.from('}\n')]));
    };
    const leave = () => {
      // A popup that we paused would stay so.
      listeners.forEach((each, sessionId) => each === pass && send({ method: 'Runtime.runIfWaitingForDebugger', sessionId }));
      send({ method: 'Target.detachFromTarget', params: { sessionId: root }, sessionId: outer });
    };
    send({ method: 'Target.attachToBrowserTarget', sessionId: outer }, (message) => {
      root = (JSON.parse(message.subarray(0, -1)).result || {}).sessionId;
      if (!root) return socket.destroy();
      listeners.set(root, pass);
      return socket.destroyed ? leave() : socket.on('close', leave).resume();
    });
    return socket;
  };

  // Sent before any command of the driver's, so the first session is ours. The others hang from it.
  return { relay, started: new Promise((resolve) => send({ method: 'Target.attachToBrowserTarget' }, resolve)) };
}

/** When `waitFor` gives a promise for a chunk, that call and all later ones wait for it, in order. */
function hold(stream, methods, waitFor) {
  const held = [];
  let waits = 0;
  for (const name of methods) {
    const method = stream[name];
    stream[name] = (...given) => {
      const wait = given[0] && waitFor(given[0]);
      if (wait) (waits += 1), wait.then(() => --waits || held.splice(0).forEach((call) => call()));
      if (!waits) return method.apply(stream, given);
      held.push(() => method.apply(stream, given));
      return name === 'end' ? stream : true;
    };
  }
}

/** A reply that was not read before its page closed is lost. `headOf` gives the start of a chunk's command. */
function holdCommands(commands, headOf, ask, attached) {
  hold(commands, ['write', 'end'], (chunk) => {
    const wait = CLOSES.test(headOf(chunk)) ? Promise.resolve(attached).then(() => ask('closing')) : attached;
    attached = null;
    return wait;
  });
}

function headOnPipe(chunk) {
  return chunk.slice ? String(chunk.slice(0, HEAD_BYTES)) : '';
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
    const head = Buffer.from(chunk.subarray(start, start + HEAD_BYTES)).map((byte, at) => byte ^ mask[at % 4]);
    mask = null;
    return head.toString();
  };
}

function followPipes(addresses) {
  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    const result = spawn.call(this, options);
    const [commands, answers] = this.pid ? this.stdio.slice(3) : [];
    if (addresses.size && commands && answers && this.spawnargs.includes('--remote-debugging-pipe')) {
      const pipe = sharePipe(commands, answers);
      const ask = callWatchers(addresses, answers, { pid: this.pid }, pipe);
      holdCommands(commands, headOnPipe, ask, pipe.started.then(() => ask('attach')));
    }
    return result;
  };
}

/** Of a browser that is not Chrome's own endpoint, only the host is told: the rest may be a secret. */
function followWebSockets(addresses) {
  const { subscribe = ignore } = parseInt(process.versions.node, 10) < 16 ? {} : require('diagnostics_channel');
  subscribe('http.client.request.start', ({ request }) => {
    if (!addresses.size || !request.getHeader('upgrade')) return;
    const isChrome = request.path.startsWith('/devtools/browser');
    if (!isChrome && !/^(Playwright|Puppeteer)/.test(request.getHeader('user-agent'))) return;
    request.prependOnceListener('upgrade', (_, socket) => {
      const url = `${socket.encrypted ? 'wss' : 'ws'}://${request.getHeader('host')}${isChrome ? request.path : ''}`;
      const ask = callWatchers(addresses, socket, { url });
      holdCommands(socket, headsOnWebSocket(), ask, ask('attach'));
    });
  });
}

/** Each watcher's address is in the path by which NODE_OPTIONS names this file. hook.py says why it goes first. */
function takeWatchers(options = '') {
  const ours = /--require="[^"]*truefact-watcher=[^"]*"/g;
  if (options.search(ours) > 0) process.env.NODE_OPTIONS = [...options.match(ours), options.replace(ours, '')].join(' ');
  return new Set(Array.from(options.matchAll(/truefact-watcher=([^/\\]+)/g), (found) => found[1]));
}

if (!globalThis[INSTALLED]) {
  globalThis[INSTALLED] = takeWatchers(process.env.NODE_OPTIONS);
  followPipes(globalThis[INSTALLED]);
  followWebSockets(globalThis[INSTALLED]);
}
exports.watchers = globalThis[INSTALLED];
