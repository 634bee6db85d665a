// Text reaches the page only through `element`, so it is never markup, and its control characters show as escapes.
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const printable = (text) =>
  text.replace(UNPRINTABLE, (letter) => {
    const code = letter.charCodeAt(0).toString(16);
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

const byId = (id) => document.getElementById(id);
const withCommas = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
const note = (text) => element("p", { className: "faint" }, text);

// Paper has no way to open what is folded.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});
