// Keeps one whole release of the site, so that it works offline and old and new files never meet.
// The build writes `FILES`, each path with its checksum, and `RELEASE`, a checksum of them all, above this.

const PREFIX = `yates ${registration.scope} `;
const CACHE = PREFIX + RELEASE;

// If any file is missing, or is from another release, nothing is installed and the old release stays.
addEventListener("install", (event) => {
  const requests = Object.entries(FILES).map(
    ([path, integrity]) => new Request(path, { integrity, cache: "no-cache" }),
  );
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});

// The browser holds this back until no tab uses the old release.
addEventListener("activate", (event) => {
  const isOld = (name) => name.startsWith(PREFIX) && name !== CACHE;
  const forget = async () =>
    Promise.all((await caches.keys()).filter(isOld).map((name) => caches.delete(name)));
  event.waitUntil(forget().then(() => clients.claim()));
});

addEventListener("fetch", (event) => {
  const address = event.request.url.split(/[?#]/)[0];
  const path =
    address.startsWith(registration.scope) && (address.slice(registration.scope.length) || "index.html");
  if (path && Object.hasOwn(FILES, path)) {
    event.respondWith(
      caches
        .match(path, { cacheName: CACHE, ignoreVary: true })
        .then((kept) => kept ?? fetch(path, { integrity: FILES[path] })),
    );
  }
});
