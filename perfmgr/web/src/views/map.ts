import type { Report } from "../api";
import { moment, periodText } from "../format";
import { framesOf, WHOLE_PERIOD } from "../map/frames";
import { hottestLinks, switchDetails } from "../map/inspector";
import { MapPanel, type Showing } from "../map/map_panel";
import { Replay } from "../map/replay";
import { Timeline } from "../map/timeline";
import { ERRORS, metricNamed } from "../metric";
import {
  HOUR,
  iso,
  lacksTraffic,
  latest,
  type Period,
  pinned,
  SECOND,
  spanOf,
  widened,
} from "../period";
import type { Episode, Victim } from "../reports";
import { changedUrl } from "../route";
import { metricChoices } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { Remembered } from "../ui/remembered";
import { placeholder } from "../ui/states";
import type { Request, View } from "../view";
import {
  aroundEpisode,
  episodeFacts,
  episodeLink,
  episodeList,
  findEpisode,
  middleOfEpisode,
  timeInKey,
  victimsOf,
} from "./episodes";

const MOST_EPISODES = 8;
// A job can be hurt by an episode that is not among the fabric's worst.
const MOST_SOUGHT = 50;

export class MapView implements View {
  private readonly metrics = h("span");
  private readonly map = new MapPanel(this.metrics);
  private readonly replay = new Replay();
  private readonly timeline = new Timeline((time) => this.replay.seekTime(time));
  private readonly links = new Panel("Links");
  private readonly congestion = new Panel("Congestion");
  private readonly episodes = new Remembered("congestion");
  private readonly moreEpisodes = new Remembered("congestion");
  private readonly player = h(
    "section",
    { class: "panel player", "aria-label": "Replay" },
    this.replay.element,
    this.timeline.element,
    this.timeline.caption,
  );

  readonly element = h(
    "div",
    { class: "with-side" },
    h("div", { class: "stack" }, this.player, this.map.element),
    h("div", { class: "stack side" }, this.links.element, this.congestion.element),
  );

  async update(request: Request): Promise<void> {
    const { params, period, status, signal } = request;
    const metric = metricNamed(params.by);
    fill(this.metrics, !lacksTraffic(status) && metricChoices(metric));
    for (const part of [this.player, this.congestion.element]) part.hidden = status.imported;
    if (status.imported) {
      return this.showFrame(request, {
        frame: period,
        metric: lacksTraffic(status) ? undefined : metric,
      });
    }
    const interval = status.interval_seconds * SECOND;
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
    const lit = episode && litEpisode(episode, victimsOf(episode, listed));
    await Promise.all([
      this.showFrame(request, { frame, metric, lit }).then(
        () => signal.aborted || this.replay.drawn(),
      ),
      this.timeline.show(metric, span, frame, request),
      params.episode || this.showEpisodes(request),
    ]);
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
    if (episode) {
      const limit = report.episodes.length;
      this.congestion.offerCsv("congestion", { ...about, limit, table: "victims" });
    }
    const lost = params.episode && lostEpisode(params.episode, period);
    const content = episode
      ? chosenEpisode(episode, report, period)
      : [lost, episodeList(report, period)];
    this.congestion.show(content, report.notes);
    return report;
  }

  private async showFrame(request: Request, showing: Showing): Promise<void> {
    const { frame, metric } = showing;
    if (metric)
      this.links.offerCsv("top", { ...spanOf(frame), by: metric.key, per: "link", limit: 0 });
    else this.links.offerCsv("ports", { at: iso(frame.until) });
    const shown = await this.map.show(request, showing, () => this.replay.upcoming());
    if (request.signal.aborted) return;
    if (!shown) return this.links.show(placeholder("Unknown."));
    const { switches, selected, palette } = shown;
    this.links.caption = metric ? periodText(frame) : "";
    this.links.show(selected ? switchDetails(selected, palette) : hottestLinks(switches, palette));
  }
}

function litEpisode(episode: Episode, victims: Victim[]): Showing["lit"] {
  const { victim_count, root_node_guid: node_guid, root_port: port } = episode;
  const some = victims.length < victim_count ? `the worst ${victims.length} of` : "its";
  const text = `Lit: the root and ${some} ${victim_count} victims.`;
  return {
    subjects: [...victims, { ...episode, node_guid, port, colour: "accent", tag: "root" }],
    legend: h("span", {}, h("i", { class: "swatch accent" }), text),
  };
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
