// What a reader could not see of a page, in a frame as wide as their screen.
const SMALLEST_TEXT = 10;

async function faults(html, width) {
  const frame = Object.assign(document.createElement("iframe"), { srcdoc: html, width, height: 800 });
  await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
  const page = frame.contentDocument;
  page.querySelectorAll("details").forEach((details) => (details.open = true));
  const found = [...page.querySelectorAll("html, body, body *")]
    .filter((element) => element.clientWidth && element.scrollWidth > element.clientWidth + 1)
    .map((element) => `overflow of <${element.localName}>: ${element.innerText.slice(0, 40)}`);
  return found.concat(...[...page.images].map(figureFaults));
}

// The text of an image is out of a script's reach, so it is measured in a copy of the same size.
function figureFaults(image) {
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  const svg = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
  document.body.append(svg);
  Object.assign(svg.style, { width: `${image.width}px`, height: `${image.height}px` });
  const edge = svg.getBoundingClientRect(), scale = image.width / svg.viewBox.baseVal.width;
  return [...svg.querySelectorAll("text")].flatMap((text) => {
    const box = text.getBoundingClientRect(), size = scale * parseFloat(getComputedStyle(text).fontSize);
    const beyond = Math.max(edge.left - box.left, box.right - edge.right, edge.top - box.top, box.bottom - edge.bottom);
    if (beyond > 2) return [`clipped in a figure: ${text.textContent}`];
    return size < SMALLEST_TEXT ? [`too small in a figure: ${text.textContent}`] : [];
  });
}

async function report(pages, widths) {
  const found = {};
  for (const [name, html] of Object.entries(pages))
    for (const width of widths) found[`${name} at ${width}`] = await faults(html, width);
  document.body.textContent = JSON.stringify(found);
}
