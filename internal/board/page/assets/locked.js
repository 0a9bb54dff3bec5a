// A link from a chat does not hold the folder that the pages are in, so it comes
// without the cookie. A browser that has been let in remembers the folder.
const root = localStorage.getItem("root");
if (root && !location.pathname.startsWith(root) && !location.search.includes("token=")) {
  location.replace(root + location.pathname + location.search);
}
