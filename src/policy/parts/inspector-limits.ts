export const inspectorLimits = {
  /** Events that the viewer holds. It shows no later ones, and says so. */
  viewerEvents: 250_000,
  /** Past events that the XState inspector is sent when it connects. Earlier ones are left out. */
  statelyEvents: 2000,
  /** Characters of a command that the viewer shows. The rest is cut, after redaction. */
  viewerCommandChars: 4000,
  /** Commands that the page may look up in one request. A request for more is refused. */
  viewerLookups: 200,
  /** Connections that the viewer keeps open. Further ones are dropped. */
  viewerConnections: 64,
};
