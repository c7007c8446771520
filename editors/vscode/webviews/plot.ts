// Live bytes over the program, as a slider that chooses a moment.
import { byteSize } from "./amounts";
import { html, svg } from "./dom";
import type { Timeline } from "./reports";

const WIDTH = 1000;
const HEIGHT = 100;

export function plotOf({ points, peak, moments }: Timeline, choose: (moment: number) => void): HTMLElement {
  const xOf = (moment: number) => (moment / moments) * WIDTH;
  const yOf = (bytes: number) => HEIGHT - (peak.bytes ? (bytes / peak.bytes) * (HEIGHT - 2) : 0);
  const steps = points.map((point) => `H${xOf(point.moment)}V${yOf(point.bytes)}`).join("");
  const lineAt = (moment: number, kind: string) => svg("path", { d: `M${xOf(moment + 0.5)} 0V${HEIGHT}`, class: kind });
  let marker = lineAt(peak.moment, "chosen");
  let chosen = peak.moment;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" },
    svg("path", { d: `M0 ${HEIGHT}${steps}H${WIDTH}V${HEIGHT}`, class: "area" }),
    marker,
    lineAt(peak.moment, "peak"),
  );
  const share = (peak.moment + 0.5) / moments;
  const label = html("span", { class: "peak-label" }, `peak ${byteSize(peak.bytes)}`);
  label.style.left = `${100 * share}%`;
  label.style.transform = `translateX(${-100 * share}%)`;
  const range = { "aria-valuemin": 0, "aria-valuemax": moments - 1, "aria-valuenow": chosen };
  const slider = html(
    "div",
    { class: "plot", tabindex: 0, role: "slider", "aria-label": "Moment", ...range },
    label,
    picture,
  );

  function move(to: number): void {
    chosen = Math.min(moments - 1, Math.max(0, to));
    const moved = lineAt(chosen, "chosen");
    marker.replaceWith(moved);
    marker = moved;
    slider.setAttribute("aria-valuenow", String(chosen));
    choose(chosen);
  }

  slider.onclick = ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    move(Math.floor(((clientX - left) / width) * moments));
  };
  slider.onkeydown = (event) => {
    const leap = Math.ceil(moments / 50);
    const targets: Record<string, number> = {
      ArrowLeft: chosen - 1,
      ArrowRight: chosen + 1,
      PageUp: chosen - leap,
      PageDown: chosen + leap,
      Home: 0,
      End: moments - 1,
      p: peak.moment,
      P: peak.moment,
    };
    if (!Object.hasOwn(targets, event.key) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(targets[event.key]);
  };
  const hint = "Click, or use the arrow keys, to choose a moment · P returns to the peak";
  const axis = html(
    "div",
    { class: "axis" },
    html("span", {}, "start"),
    html("span", {}, hint),
    html("span", {}, "end"),
  );
  return html("div", {}, slider, axis);
}
