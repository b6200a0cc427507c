// Written by `truefact fixture`. Import `test` and `expect` from here, and a test fails when a write did not land.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { test as base } from '@playwright/test';

/** The keys of a table in a rules file. */
type Rule = { url?: string; method?: string; operation?: string; [key: string]: unknown };
type Write = { action: string; verdict: 'landed' | 'did-not-land' | 'inconclusive'; why: string; [key: string]: any };
type TrueFact = {
  writes(): Promise<Write[]>;
  expect(rule: Rule): void;
  forbid(rule: Rule): void;
  ignore(rule: Rule): void;
};
/** Set `truefactOptions` under `use` in playwright.config. */
export type TrueFactOptions = {
  truefactOptions: { jsonl?: string; with?: string[]; strict?: boolean; report?: boolean; baseline?: string; updateBaseline?: boolean };
};

function locate(): string {
  try {
    return execFileSync('truefact', ['fixture', '--locate'], { encoding: 'utf8' });
  } catch (cause) {
    throw new Error('The truefact command did not run. Install it, and put it on the PATH.', { cause });
  }
}

const installed = JSON.parse((process.env.TRUEFACT_INSTALLED ??= locate()));
const { fixtures } = createRequire(installed.module)(installed.module);

export const test = base.extend<{ truefact: TrueFact }, TrueFactOptions>(fixtures(installed.python));
export * from '@playwright/test';
