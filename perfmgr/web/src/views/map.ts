import type { Report } from "../api";
import { moment, periodText } from "../format";
import { census, parseFabric } from "../map/fabric";
import { framesOf, WHOLE_PERIOD } from "../map/frames";
import { hottestLinks, switchDetails } from "../map/inspector";
import { Picture } from "../map/picture";
import { narrowed, type Plan, type Pod, planOf } from "../map/pods";
import { Replay } from "../map/replay";
import { findEpisode, spotlightOf, timeInKey } from "../map/spotlight";
import { Timeline } from "../map/timeline";
import { ERRORS, type Metric, metricNamed } from "../metric";
import { HOUR, latest, type Period, pinned, SECOND, spanOf, widened } from "../period";
import type { Episode } from "../reports";
import { changedUrl, go } from "../route";
import { metricChoices } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Palette, scaleLegend } from "../ui/palette";
import { Panel } from "../ui/panel";
import { Remembered } from "../ui/remembered";
import { placeholder } from "../ui/states";
import type { Request, View } from "../view";
import {
  aroundEpisode,
  episodeFacts,
  episodeLink,
  episodeList,
  middleOfEpisode,
  victimsOf,
} from "./lists";

const MOST_EPISODES = 8;
// A job can be hurt by an episode that is not among the fabric's worst.
const MOST_SOUGHT = 50;

function podChoice(plan: Plan, chosen: Pod | undefined): Child {
  if (plan.pods.length < 2) return undefined;
  const option = (pod: Pod) =>
    h("option", { value: pod.switches[0]?.guid, selected: pod === chosen }, pod.title);
  const select: HTMLSelectElement = h(
    "select",
    { "aria-label": "Part of the fabric", onchange: () => go(changedUrl({ pod: select.value })) },
    h("option", { value: "" }, "Whole fabric"),
    plan.pods.map(option),
  );
  return [chosen && h("a", { href: changedUrl({ pod: undefined }) }, "‹ Whole fabric"), select];
}

function legend(metric: Metric): Child {
  return [
    scaleLegend(metric),
    h("span", {}, h("b", {}, "×"), " down"),
    h("span", {}, "A switch shows its worst port. The cells below it are its hosts’ links."),
  ];
}

export class MapView implements View {
  private readonly parts = h("span", { class: "actions" });
  private readonly metrics = h("span");
  private readonly map = new Panel("Map", this.parts, this.metrics);
  private readonly picture = new Picture();
  private readonly legend = h("div", { class: "legend" });
  private readonly figure = h("div", {}, this.picture.element, this.legend);
  private readonly replay = new Replay();
  private readonly timeline = new Timeline((time) => this.replay.seekTime(time));
  private readonly links = new Panel("Links");
  private readonly congestion = new Panel("Congestion");
  private readonly episodes = new Remembered("congestion");
  private readonly moreEpisodes = new Remembered("congestion");
  private readonly frames = new Remembered("switches");

  readonly element = h(
    "div",
    { class: "with-side" },
    h(
      "div",
      { class: "stack" },
      h(
        "section",
        { class: "panel player", "aria-label": "Replay" },
        this.replay.element,
        this.timeline.element,
        this.timeline.caption,
      ),
      this.map.element,
    ),
    h("div", { class: "stack side" }, this.links.element, this.congestion.element),
  );

  async update(request: Request): Promise<void> {
    const { params, period, status, signal } = request;
    const metric = metricNamed(params.by);
    const interval = status.interval_seconds * SECOND;
    fill(this.metrics, metricChoices(metric));
    this.element.classList.toggle("episode-first", Boolean(params.episode && !params.switch));
    const listed = params.episode ? await this.showEpisodes(request) : undefined;
    if (signal.aborted) return;
    const episode = listed && findEpisode(listed.episodes, params.episode ?? "");
    const wanted = episode ? aroundEpisode(episode, interval) : period;
    const span = {
      ...wanted,
      until: episode ? Math.min(wanted.until, latest(status)) : wanted.until,
    };
    // Errors are rare, so the last frame alone would hide most bad cables.
    const usual = metric === ERRORS ? WHOLE_PERIOD : undefined;
    const at = params.at ?? (episode ? middleOfEpisode(episode, interval) : usual);
    const frame = this.replay.show(span, framesOf(span, interval), at);
    await Promise.all([
      this.showFrame(request, frame, episode, listed).then(
        () => signal.aborted || this.replay.drawn(),
      ),
      this.timeline.show(metric, span, frame, request),
    ]);
    if (!params.episode) await this.showEpisodes(request);
  }

  private async showEpisodes({ params, period, signal }: Request) {
    const about = { ...spanOf(period), limit: MOST_EPISODES };
    this.congestion.offerCsv("congestion", about);
    const found = this.episodes.ask(about).then((worst) => {
      const enough = !params.episode || findEpisode(worst.episodes, params.episode);
      return enough ? worst : this.moreEpisodes.ask({ ...about, limit: MOST_SOUGHT });
    });
    const report = await this.congestion.during(signal, found);
    if (!report) return undefined;
    const episode = params.episode && findEpisode(report.episodes, params.episode);
    const lost = params.episode && lostEpisode(params.episode, period);
    const content = episode
      ? chosenEpisode(episode, report, period)
      : [lost, episodeList(report, period)];
    this.congestion.show(content, report.notes);
    return report;
  }

  private async showFrame(
    request: Request,
    frame: Period,
    episode?: Episode,
    listed?: Report<"congestion">,
  ) {
    const { params, signal } = request;
    const palette = new Palette(metricNamed(params.by));
    const about = { ...spanOf(frame), by: palette.metric.key };
    this.map.offerCsv("switches", about);
    this.links.offerCsv("top", { ...about, per: "link", limit: 0 });
    const report = await this.map.during(signal, this.frames.ask(about));
    if (!report) return signal.aborted || this.links.show(placeholder("Unknown."));
    // The server works on the next frame while this one is drawn and looked at.
    const upcoming = this.replay.upcoming();
    if (upcoming) void this.frames.ask({ ...about, ...spanOf(upcoming) });
    const fabric = parseFabric(report.switches, palette.metric);
    const whole = planOf(fabric);
    const pod = whole.pods.find(({ switches }) => switches.some((one) => one.guid === params.pod));
    const selected = fabric.find((one) => one.guid === params.switch);
    const victims = episode && listed ? victimsOf(episode, listed) : [];
    const spotlight = episode && spotlightOf(fabric, episode, victims);

    this.map.caption = `${census(pod?.switches ?? fabric)}, ${periodText(frame)}`;
    fill(this.parts, podChoice(whole, pod));
    fill(
      this.legend,
      legend(palette.metric),
      spotlight && episode && litText(episode, victims.length),
    );
    this.map.show(
      fabric.length > 0 ? this.figure : placeholder("The fabric has no switches."),
      report.notes,
    );
    if (fabric.length > 0) {
      this.picture.show({ plan: pod ? narrowed(whole, pod) : whole, palette, selected, spotlight });
    }
    this.links.caption = periodText(frame);
    this.links.show(
      selected ? switchDetails(selected, palette) : hottestLinks(pod?.switches ?? fabric, palette),
    );
    return true;
  }
}

function litText({ victim_count }: Episode, lit: number): HTMLElement {
  const victims = lit < victim_count ? `the worst ${lit} of ${victim_count}` : `its ${lit}`;
  return h("span", {}, h("i", { class: "swatch root" }), `Lit: the root and ${victims} victims.`);
}

function lostEpisode(key: string, period: Period): Child {
  const time = timeInKey(key);
  if (Number.isNaN(time)) return placeholder("The episode in this address cannot be read.");
  const within = period.since <= time && time <= period.until;
  const around = changedUrl({
    ...pinned(widened({ since: time, until: time }, HOUR)),
    at: undefined,
  });
  return placeholder(
    `The episode of ${moment(time)} is ${within ? "not among the worst of" : "outside"} this period. `,
    h("a", { href: around }, "Show the time around it"),
  );
}

function chosenEpisode(episode: Episode, report: Report<"congestion">, period: Period): Child {
  const all = changedUrl({ episode: undefined, at: undefined });
  return [
    h("p", {}, h("a", { href: all }, "‹ All episodes")),
    episodeLink(episode, period),
    episodeFacts(episode, report),
  ];
}
