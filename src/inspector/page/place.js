// The filters, the picked decision and the what-if live in the URL, so that a reload or a link comes back to them.
export const place = new URLSearchParams(location.hash.slice(1));

/** An empty value takes its name out. */
export function remember(values) {
  for (const [name, value] of Object.entries(values)) {
    if (value || value === 0) place.set(name, value);
    else place.delete(name);
  }
  history.replaceState(null, "", `${location.search}#${place}`);
}
