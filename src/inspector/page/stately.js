// Relays the feed to the inspector's page, which can reach neither our token nor our server.
const { url, notice } = await (await fetch("api/stately")).json();
const { origin } = new URL(url);
const frame = document.querySelector("iframe");
const connection = document.getElementById("connection");
let feed;

document.querySelector("#notes p").textContent = notice;

// The greeting of `createBrowserReceiver`. A page that reloads greets again, and gets the feed from its start.
addEventListener("message", ({ source, origin: from, data }) => {
  if (source !== frame.contentWindow || from !== origin || data?.type !== "@statelyai.connected") return;
  feed?.close();
  feed = new EventSource("api/stately/feed");
  connection.textContent = "";
  feed.onmessage = (message) => {
    for (const event of JSON.parse(message.data)) frame.contentWindow.postMessage(event, origin);
  };
  feed.onerror = () => {
    feed.close();
    connection.textContent = "The viewer has closed";
  };
});
frame.src = url;
