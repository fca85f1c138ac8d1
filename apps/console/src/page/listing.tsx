import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { BYTES, written } from './units.js';

const PAGE_ROWS = 50;
const COLLATOR = new Intl.Collator('en', { numeric: true });

export interface Column<Row> {
  readonly title: string;
  /** What it is sorted by and, if text, searched in. */
  readonly value: (row: Row) => string | number;
  readonly show?: (row: Row) => ComponentChildren;
  readonly style?: 'number' | 'mono';
}

export function bytesColumn<Row>(title: string, value: (row: Row) => number): Column<Row> {
  return { title, value, show: (row) => written(value(row), BYTES), style: 'number' };
}

interface ListingProps<Row> {
  readonly title: string;
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  readonly keyOf: (row: Row) => string;
}

/** A table that can be searched and sorted, and that draws a page at a time. */
export function Listing<Row>({ title, rows, columns, keyOf }: ListingProps<Row>): JSX.Element {
  const [search, setSearch] = useState('');
  const [sort, setSort] = useState<{ column: number; sign: number }>();
  const [askedPage, setPage] = useState(0);

  const wanted = search.trim().toLowerCase();
  const holds = (value: string | number): boolean => typeof value === 'string' && value.toLowerCase().includes(wanted);
  const found = rows.filter((row) => columns.some(({ value }) => holds(value(row))));
  if (sort) {
    const { value } = columns[sort.column];
    found.sort((a, b) => sort.sign * COLLATOR.compare(`${value(a)}`, `${value(b)}`));
  }
  const lastPage = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
  const page = Math.min(askedPage, lastPage);
  const sortBy = (column: number): void => {
    setSort({ column, sign: sort?.column === column ? -sort.sign : columns[column].style === 'number' ? -1 : 1 });
    setPage(0);
  };

  return (
    <section class="card listing" aria-label={title}>
      <div class="bar">
        <h2>
          {title} <small>{wanted ? `${found.length} of ${rows.length}` : rows.length}</small>
        </h2>
        <input
          type="search"
          placeholder="Search"
          aria-label={`Search ${title}`}
          value={search}
          onInput={({ currentTarget }) => {
            setSearch(currentTarget.value);
            setPage(0);
          }}
        />
      </div>
      <div class="scroller">
        <table>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th
                  key={column.title}
                  class={column.style}
                  aria-sort={sort?.column === index ? (sort.sign > 0 ? 'ascending' : 'descending') : undefined}
                >
                  <button type="button" class="plain" onClick={() => sortBy(index)}>
                    {column.title}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {found.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map((row) => (
              <tr key={keyOf(row)}>
                {columns.map(({ title, style, value, show = (each) => value(each).toLocaleString('en-US') }) => (
                  <td key={title} class={style}>
                    {show(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {found.length === 0 && <p class="empty">{wanted ? 'Nothing matches.' : 'There are none.'}</p>}
      {lastPage > 0 && (
        <div class="bar">
          <small>
            Page {page + 1} of {lastPage + 1}
          </small>
          <div class="segments">
            <button type="button" aria-disabled={page === 0} onClick={() => setPage(Math.max(0, page - 1))}>
              Previous
            </button>
            <button type="button" aria-disabled={page === lastPage} onClick={() => setPage(page + 1)}>
              Next
            </button>
          </div>
        </div>
      )}
    </section>
  );
}
