"""Draws how many times faster than its best peer each comparison came out."""

from matplotlib import rc_context
from matplotlib.figure import Figure

MET, MISSED = "#2a6f97", "#c8553d"


def draw(rows, path):
    places = range(len(rows))
    ratios, targets = [row["ratio"] for row in rows], [row["target"] for row in rows]
    figure = Figure(figsize=(10, 1.1 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("log")
    colours = [MET if row["ratio"] >= row["target"] else MISSED for row in rows]
    axes.barh(places, [ratio - 1 for ratio in ratios], 0.6, left=1, color=colours)
    axes.scatter(targets, places, 220, "black", marker="|", zorder=3, label="target")
    for place, ratio, target in zip(places, ratios, targets, strict=True):
        label = f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
        label += "" if ratio >= target else " (missed)"
        axes.text(max(ratio, target, 1) * 1.1, place, label, va="center")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(places, [row["title"] for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlim(min([1, *ratios, *targets]) / 1.3, max([1, *ratios, *targets]) * 4)
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_xlabel("firstseen's speed over its best peer's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower right", frameon=False)
    # Text stays text, and the same rows give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "firstseen"}):
        figure.savefig(path, metadata={"Date": None})
