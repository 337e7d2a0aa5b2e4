// Which runs a search matches. Each word is looked up in one field: the first that has it.

const SEARCHED = { task: "task", method: "method", model: "model", status: "status", flags: "flag", variant: "settings", id: "id" };

/** Returns a test for each word of the query, with the name of its field. */
function wordTests(query, runs) {
  return query.split(/\s+/).filter(Boolean).map((word) => {
    const start = `(?<![\\p{L}\\d])${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}`;
    // A whole word in any field goes before the start of a longer one.
    for (const pattern of [`${start}(?![\\p{L}\\d])`, start].map((source) => new RegExp(source, "iu"))) {
      for (const [field, name] of Object.entries(SEARCHED)) {
        const test = (run) => pattern.test(run[field]);
        if ((field !== "id" || word.length > 5) && runs.some(test)) return { word, name, test };
      }
    }
    return { word, name: "no field", test: () => false };
  });
}
