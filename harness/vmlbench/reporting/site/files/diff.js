const MAX_DIFF_CELLS = 4e6; // Beyond it, what lies between the common ends counts as replaced.

/** Compare two texts word by word. Returns [tag, text] pairs; the tag is span, del or ins. */
function diff(before, after) {
  const split = (text) => text.match(/\p{sc=Han}|\d+(?:\.\d+)?|[^\P{L}\p{sc=Han}]+|\s+|[^]/gu) ?? [];
  let [old, now] = [split(before), split(after)];
  let start = 0;
  while (start < old.length && old[start] === now[start]) start++;
  let end = 0;
  while (start + end < Math.min(old.length, now.length) && old.at(-1 - end) === now.at(-1 - end)) end++;
  const [head, tail] = [now.slice(0, start), now.slice(now.length - end)];
  [old, now] = [old.slice(start, old.length - end), now.slice(start, now.length - end)];

  const pieces = [["span", head.join("")]];
  let [removed, added] = ["", ""];
  const keep = (text) => {
    pieces.push(["del", removed], ["ins", added], ["span", text]);
    removed = added = "";
  };
  let [i, j] = [0, 0];
  if (old.length * now.length <= MAX_DIFF_CELLS) {
    const common = commonLengths(old, now);
    while (i < old.length && j < now.length) {
      if (old[i] !== now[j]) {
        if (common[i + 1][j] >= common[i][j + 1]) removed += old[i++];
        else added += now[j++];
      } else if ((removed || added) && !old[i].trim() && old[i + 1] !== now[j + 1]) {
        removed += old[i++]; // A space between two changes joins them.
        added += now[j++];
      } else {
        keep(old[i++]);
        j++;
      }
    }
  }
  removed += old.slice(i).join("");
  added += now.slice(j).join("");
  keep(tail.join(""));
  return pieces.filter(([, text]) => text);
}

/** The length of the longest common subsequence of each pair of suffixes. */
function commonLengths(a, b) {
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i][j] =
        a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  return lengths;
}
