import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { describe, test } from 'vitest';
import { bulkSite } from './bulk-site.js';

const { bed, launch, admin, newTable } = bulkSite();

const CLEAN = 'id,name,city\n1,Zoë €,"Köln, DE"\n2,"say ""hi""",\n';
const ROWS = { 1: { 'f:name': 'Zoë €', 'f:city': 'Köln, DE' }, 2: { 'f:name': 'say "hi"' } };

describe.concurrent('a file as people save it', () => {
  test.for([
    ['with a mark, CRLF and no last line end', `\uFEFF${CLEAN.trim().replaceAll('\n', '\r\n')}`],
    ['with CR, titles and empty rows', `Report,,\n\n${CLEAN.replace('\n2', '\n,,\n2')}`.replaceAll('\n', '\r')],
    ['with semicolons, padded names and a spare column', 'name ; ID;city;\nZoë €;1;Köln, DE;\n"say ""hi""";2;;\n'],
    ['with a space after each comma', 'id, "name", city\n1, Zoë €, "Köln, DE"\n2,"say ""hi""", \n'],
    ['joined from two', CLEAN.replace('\n2', '\n\uFEFFid,name,city\n2')],
    ['in UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
    ['in Windows-1252', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), '--encoding windows-1252'],
  ])('%s', async ([, content, args = ''], { expect }) => {
    const { importFile, rows } = await newTable();
    const { stdout, stderr } = await importFile('csv', content, `--key id ${args}`);
    expect(stdout, stderr).toMatch(/^Imported 2 rows into t\d+ in .*\.\n$/);
    expect(await rows()).toEqual(ROWS);
  });
});

describe.concurrent('bad input', () => {
  test('stops the import at its line, from which it can go on', async ({ expect }) => {
    const { importFile, rows } = await newTable();
    const file = 'id,a\n1,"two\r\nlines"\n2,x,y\n3,z\n';
    expect(await importFile('csv', file, '--key id')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /^walship: Line 4: It has 3 fields.*Imported the 1 row before it.*--from-line 4\b.*\n$/,
      ),
    });
    expect(await rows()).toEqual({ 1: { 'f:a': 'two\r\nlines' } });
    const resumed = await importFile('csv', file.replace('x,y', 'x').replace('two', 'new'), '--key id --from-line 4');
    expect(resumed.stdout).toMatch(/^Imported 2 rows/);
    expect(await rows()).toEqual({ 1: { 'f:a': 'two\r\nlines' }, 2: { 'f:a': 'x' }, 3: { 'f:a': 'z' } });
  });

  test.for([
    [
      'csv',
      'id,a,\nok,1,',
      [
        ['ok,2,', 'also on an earlier line'],
        ['short', '1 field'],
        [',x,', 'is empty'],
        ['b,x,y', 'no name in the header'],
        ['c,"x"y,', 'after its closing quote'],
        ['d,\xff,', 'not UTF-8'],
        [`${'k'.repeat(40_000)},x,`, 'over the limit'],
      ],
    ],
    [
      'jsonl',
      '{"id":"ok","a":1}\n',
      [
        ['{"id":"ok","a":2}', 'also on an earlier line'],
        ['{"id":"b","a":1', 'not valid JSON'],
        ['{"id":"c","a":1,"a":2}', 'Duplicate key'],
        ['{"id":"d","a":1,"f:a":2}', 'Two of its fields'],
        ['{"id":"e","a":"\\ud800"}', 'surrogate'],
        ['{"id":null,"a":1}', 'The key is'],
        ['{"ID":"f"}', "no field 'id', only 'ID'"],
        ['7', 'not a JSON object'],
      ],
    ],
  ])('in %s is listed line by line with --skip-bad-lines', async ([format, start, bad], { expect }) => {
    const { importFile, rows } = await newTable();
    const file = Buffer.from([start, ...bad.map(([line]) => line)].join('\n'), 'latin1');
    const { stdout, stderr } = await importFile(format, file, '--key id --skip-bad-lines');
    expect(stderr.trim().split('\n')).toEqual(
      bad.map(([, cause], index) => expect.stringMatching(`Line ${index + 3} is skipped: .*${cause}`)),
    );
    expect(stdout).toContain(`skipped ${bad.length} bad lines`);
    expect(await rows()).toEqual({ ok: { 'f:a': '1' } });
  });

  test.for([
    ['csv', 'id,a\n1,"x\n2,y\n', '--key id --family f --skip-bad-lines', 1, /Line 2: A quote opens here/],
    ['csv', 'id,a\n1,"x\n2,"y"\n', '--key id --family f --skip-bad-lines', 1, /Line 2: A quote opens here/],
    ['csv', 'id,a,f:a\n1,2,3\n', '--key id --family f', 2, /'f:a' as fields 2 and 3/],
    ['csv', 'id,a\n1,2\n', '--key id', 2, /Give --family/],
    ['csv', 'code,a\nx,id\n1,2\n', '--key id --family f', 2, /could be the header too/],
    ['csv', 'WALSHIP_KEY_V2,f:a\n1,2\n', '', 2, /newer walship/],
    ['tsv', '1\t2\t3\n', '--columns HBASE_ROW_KEY,f:a,HBASE_CELL_TTL', 2, /HBASE_CELL_TTL is not supported/],
    ['tsv', '"1\t2\n', '--columns HBASE_ROW_KEY,f:a', 1, /The key is quoted/],
    ['tsv', 'Report\t\n1\t2\n', '--columns HBASE_ROW_KEY,f:a', 1, /may be a title/],
    ['jsonl', '{"walship":2,"row":"a"}\n', '--skip-bad-lines', 1, /export format 2/],
    ['jsonl', '{"walship":1,"row":"a","cells":[["f:a",2,"x"],["f:a",1,"y"]]}\n', '', 1, /more versions than/],
  ])('%s %j is refused', async ([format, content, args, code, message], { expect }) => {
    const { importFile, rows } = await newTable(['f', 'g']);
    expect(await importFile(format, content, args)).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(await rows()).toEqual({});
  });
});

test.concurrent("--columns follows ImportTsv's rules", async ({ expect }) => {
  const { run, cells } = await newTable({ f: { versions: 2 }, g: { versions: 2 } });
  const input = '5\ta\t"q"\tno\t\n6\ta\tshort\nsoon\tb\tx\n7\tc\t1\t2\t3\t4\n';
  const { stderr } = await run('import', '--columns HBASE_TS_KEY,HBASE_ROW_KEY,f:a,-,g --skip-bad-lines', input);
  expect(stderr).toMatch(/Line 3 .*timestamp 'soon'.*\n.*Line 4 .*6 fields.*\n.*Line 1: A value begins with a quote/);
  expect((await cells()).map((c) => `${c.key} ${c.family}:${c.qualifier} ${c.timestamp} ${c.value}`)).toEqual([
    'a f:a 6 short',
    'a f:a 5 "q"',
    'a g: 5 ',
  ]);
});

test.concurrent('--columns reads quotes if the first key has them, unless told not to', async ({ expect }) => {
  const { run, rows } = await newTable();
  const input = '"a"\t"x\t""y"""\n';
  expect((await run('import', '--columns HBASE_ROW_KEY,f:a,f:b', input)).stderr).toMatch(/Line 1: .*quotes were read/);
  await run('import', '--columns HBASE_ROW_KEY,f:a,f:b --no-quotes', input);
  expect(await rows()).toEqual({ a: { 'f:a': 'x\t"y"' }, '"a"': { 'f:a': '"x', 'f:b': '""y"""' } });
});

test.concurrent('plain JSON keeps every digit, and stdin needs no format', async ({ expect }) => {
  const { run, rows } = await newTable();
  const input = `{"id":9007199254740993,"n":0.10000000000000000001,"o":{"a": [1e400]},"t":true,"s":"'=x","e":"","z":null}\n{"id":"bare"}\n`;
  expect((await run('import', '--key id', input)).stderr).toMatch(/Line 2: A key without any value/);
  expect(await rows()).toEqual({
    '9007199254740993': {
      'f:n': '0.10000000000000000001',
      'f:o': '{"a":[1e400]}',
      'f:t': 'true',
      'f:s': "'=x",
      'f:e': '',
    },
  });
});

test.concurrent("--dry-run writes nothing, --merge-rows joins lines, and others' apostrophes stay", async ({
  expect,
}) => {
  const { importFile, rows } = await newTable();
  const file = "id,a,b\n1,x,'=y\n1,z,\n";
  expect((await importFile('csv', file, '--key id --merge-rows --dry-run')).stdout).toMatch(/^Checked 2 rows/);
  expect(await rows()).toEqual({});
  await importFile('csv', file, '--key id --merge-rows');
  expect(await rows()).toEqual({ 1: { 'f:a': 'z', 'f:b': "'=y" } });
});

test.concurrent('a refused write names its line', async ({ expect }) => {
  const { name, importFile } = await newTable();
  await admin().alterTable(name, { readOnly: true });
  const { code, stderr } = await importFile('csv', CLEAN, '--key id');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Line 2 could not be written: .*--from-line 2/)]);
});

test.concurrent('an import writes as it reads, and says where an interrupt stopped it', async ({ expect }) => {
  const { name, rows } = await newTable();
  execFileSync('mkfifo', [bed.path('pipe.csv')]);
  const importing = launch(['import', name, 'pipe.csv', '--key', 'id']);
  await using pipe = await open(bed.path('pipe.csv'), 'w');
  await pipe.write(`${CLEAN}3,half`);
  await expect.poll(rows).toEqual(ROWS);
  importing.signal('SIGINT');
  expect((await importing.exited).stderr).toMatch(/Interrupted at line 4. Imported the 2 rows/);
});
